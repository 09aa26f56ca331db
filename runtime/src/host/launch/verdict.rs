//! Which entry point a launch gets, and why.

use std::fmt;

use crate::{Resources, Unproved};

/// Whether a launch gets its kernel's proved entry point, which has fewer checks and 32-bit indices.
///
/// [`Kernel::verdict`](crate::Kernel::verdict) gives one ahead of a launch, and
/// [`Device::verdicts`](crate::Device::verdicts) those of past launches. It affects only speed.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Verdict {
    kernel: &'static str,
    unproved: Option<Unproved>,
    resources: Resources,
}

impl Verdict {
    pub(crate) fn new(
        kernel: &'static str,
        resources: Resources,
        unproved: Option<Unproved>,
    ) -> Self {
        Self { kernel, resources, unproved }
    }

    /// The kernel's path, with its generic arguments.
    pub fn kernel(&self) -> &'static str {
        self.kernel
    }

    /// Whether the launch gets the proved entry point.
    pub fn is_proved(&self) -> bool {
        self.unproved.is_none()
    }

    /// Why it does not. Of several reasons, this is the first in the order of [`Unproved`].
    pub fn unproved(&self) -> Option<&Unproved> {
        self.unproved.as_ref()
    }

    /// What the entry point that it gets uses.
    pub fn resources(&self) -> Resources {
        self.resources
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.unproved {
            None => write!(f, "`{}` is proved", self.kernel),
            Some(reason) => write!(f, "`{}` is not proved, as {reason}", self.kernel),
        }
    }
}
