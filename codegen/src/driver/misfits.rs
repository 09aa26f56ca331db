//! The default targets that a kernel does not fit. Nobody asked for them, so the build goes on.

use super::Entry;
use crate::Diagnostic;
use crate::target::Target;

pub struct Misfit {
    pub target: Target,
    pub errors: Vec<Diagnostic>,
}

impl Misfit {
    /// The errors in one line, for a launch on that target.
    pub fn reason(&self) -> String {
        let parts =
            self.errors.iter().flat_map(|Diagnostic { message, calls, notes, help, .. }| {
                let place = calls.last().map(|call| format!(" at {}", call.location));
                let rest = notes.iter().chain(help).map(|text| text.replace('\n', " "));
                [message.clone() + &place.unwrap_or_default()].into_iter().chain(rest)
            });
        Vec::from_iter(parts).join("; ")
    }
}

/// The errors of a kernel that fits no target of some vendor, which is most likely a mistake.
pub(super) fn of_whole_vendor(
    misfits: &[Misfit],
    images: &[(Target, Entry)],
) -> Option<Vec<Diagnostic>> {
    let is_alone = |it: &&Misfit| !images.iter().any(|(target, _)| target.has_vendor_of(it.target));
    misfits.iter().find(is_alone).map(|it| it.errors.clone())
}
