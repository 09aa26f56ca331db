//! Where launches, fills and copies go.

use std::sync::Arc;

use crate::backend::MAIN_LANE;
use crate::host::graph::step::pattern_of;
use crate::host::memory::transfer;
use crate::{Device, DeviceSlice, Pod, Recorder, Result, Stream};

pub use self::sealed::Target;

/// Where work can be sent: a [`Device`], a [`Stream`], a [`Recorder`], or a reference to one.
///
/// A function that takes `&impl Queue` serves all three. The trait is sealed.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot be launched on `{Self}`",
    note = "the first argument of `launch` is `&device` or `&stream`, and the second is a `Grid`"
)]
pub trait Queue: sealed::Sealed {
    /// The device that runs the launches.
    #[inline]
    fn device(&self) -> &Device {
        target(self).device
    }

    /// Copies between buffers, [`Pinned`](crate::Pinned) arrays or views of one length, without
    /// waiting.
    fn copy<T: Copy>(&self, from: &DeviceSlice<T>, to: &mut DeviceSlice<T>) -> Result<()>
    where
        Self: Sized,
    {
        transfer::copy(target(self), from, to)
    }

    /// Sets every element to `value`, without waiting.
    fn fill<T: Copy>(&self, elements: &mut DeviceSlice<T>, value: T) -> Result<()>
    where
        Self: Sized,
    {
        // SAFETY: the pattern is an element.
        unsafe { transfer::fill(target(self), elements, pattern_of(&value)) }
    }

    /// Sets every byte to zero, without waiting.
    fn zero<T: Pod>(&self, elements: &mut DeviceSlice<T>) -> Result<()>
    where
        Self: Sized,
    {
        // SAFETY: zeros are a valid `Pod`.
        unsafe { transfer::fill(target(self), elements, pattern_of(&0_u8)) }
    }
}

impl<Q: sealed::Sealed + ?Sized> Queue for Q {}

mod sealed {
    use crate::backend::Lane;
    use crate::{Device, Recorder};

    #[derive(Clone, Copy)]
    pub struct Target<'a> {
        pub(crate) device: &'a Device,
        pub(crate) lane: Lane,
        /// Keeps the work instead of running it.
        pub(crate) recorder: Option<&'a Recorder>,
    }

    pub trait Sealed {
        /// Every `impl Queue` has this method, so its name keeps out of users' way.
        fn __target(&self) -> Target<'_>;
    }
}

/// Where `queue` sends launches.
#[inline]
pub fn target(queue: &(impl Queue + ?Sized)) -> Target<'_> {
    queue.__target()
}

impl sealed::Sealed for Device {
    #[inline]
    fn __target(&self) -> Target<'_> {
        Target { device: self, lane: MAIN_LANE, recorder: None }
    }
}

impl sealed::Sealed for Stream {
    #[inline]
    fn __target(&self) -> Target<'_> {
        Target { device: &self.device, lane: self.lane, recorder: None }
    }
}

impl sealed::Sealed for Recorder {
    fn __target(&self) -> Target<'_> {
        Target { device: &self.device, lane: MAIN_LANE, recorder: Some(self) }
    }
}

impl<Q: sealed::Sealed + ?Sized> sealed::Sealed for &Q {
    fn __target(&self) -> Target<'_> {
        Q::__target(self)
    }
}

impl<Q: sealed::Sealed + ?Sized> sealed::Sealed for Arc<Q> {
    fn __target(&self) -> Target<'_> {
        Q::__target(self)
    }
}
