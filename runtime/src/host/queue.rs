//! Where launches go.

use std::sync::Arc;

use crate::backend::MAIN_LANE;
use crate::{Device, Recorder, Stream};

pub use self::sealed::Target;

/// Where a launch can be sent: a [`Device`], a [`Stream`], a [`Recorder`], or a reference to one.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot be launched on `{Self}`",
    note = "the first argument of `launch` is `&device` or `&stream`, and the second is a `Grid`"
)]
pub trait Queue: sealed::Sealed {}

impl<Q: sealed::Sealed + ?Sized> Queue for Q {}

mod sealed {
    use crate::backend::Lane;
    use crate::{Device, Recorder};

    #[derive(Clone, Copy)]
    pub struct Target<'a> {
        pub device: &'a Device,
        pub lane: Lane,
        /// Keeps the launches instead of running them.
        pub recorder: Option<&'a Recorder>,
    }

    pub trait Sealed {
        fn target(&self) -> Target<'_>;
    }
}

/// Where `queue` sends launches.
#[inline]
pub fn target(queue: &(impl Queue + ?Sized)) -> Target<'_> {
    queue.target()
}

impl sealed::Sealed for Device {
    #[inline]
    fn target(&self) -> Target<'_> {
        Target { device: self, lane: MAIN_LANE, recorder: None }
    }
}

impl sealed::Sealed for Stream {
    #[inline]
    fn target(&self) -> Target<'_> {
        Target { device: &self.device, lane: self.lane, recorder: None }
    }
}

impl sealed::Sealed for Recorder {
    fn target(&self) -> Target<'_> {
        Target { device: self.device(), lane: MAIN_LANE, recorder: Some(self) }
    }
}

impl<Q: sealed::Sealed + ?Sized> sealed::Sealed for &Q {
    fn target(&self) -> Target<'_> {
        Q::target(self)
    }
}

impl<Q: sealed::Sealed + ?Sized> sealed::Sealed for Arc<Q> {
    fn target(&self) -> Target<'_> {
        Q::target(self)
    }
}
