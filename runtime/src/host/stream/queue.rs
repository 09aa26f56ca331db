//! Where launches, fills and copies go.

use std::sync::Arc;

use crate::backend::{DEFAULT_STREAM, Placement};
use crate::host::graph::step::pattern_of;
use crate::host::memory::transfer;
use crate::{
    Buffer, Device, DeviceKind, DeviceSlice, Pod, Recorder, Result, Stream, Texel, Texture,
};

pub use self::sealed::QueueParts;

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
        self.__parts().device
    }

    /// Copies between buffers, [`Pinned`](crate::Pinned) arrays or views of one length, without
    /// waiting.
    fn copy<T: Copy>(&self, from: &DeviceSlice<T>, to: &mut DeviceSlice<T>) -> Result<()>
    where
        Self: Sized,
    {
        transfer::copy(self.__parts(), from, to)
    }

    /// Like [`copy`](Self::copy), to all texels of a texture.
    fn copy_to_texture<T: Texel, const D: usize>(
        &self,
        from: &DeviceSlice<T>,
        to: &mut Texture<T, D>,
    ) -> Result<()>
    where
        Self: Sized,
    {
        to.copy(self.__parts(), from)
    }

    /// Sets every element to `value`, without waiting.
    fn fill<T: Copy>(&self, elements: &mut DeviceSlice<T>, value: T) -> Result<()>
    where
        Self: Sized,
    {
        // SAFETY: the pattern is an element.
        unsafe { transfer::fill(self.__parts(), elements, pattern_of(&value)) }
    }

    /// Sets every byte to zero, without waiting.
    fn zero<T: Pod>(&self, elements: &mut DeviceSlice<T>) -> Result<()>
    where
        Self: Sized,
    {
        // SAFETY: zeros are a valid `Pod`.
        unsafe { transfer::fill(self.__parts(), elements, pattern_of(&0_u8)) }
    }

    /// Makes a buffer whose elements have arbitrary values, for work on this queue to overwrite.
    ///
    /// It comes from the device's pool without a wait. A graph gets memory of its own, and does
    /// not reset it for a replay.
    fn scratch<T: Pod>(&self, len: usize) -> Result<Buffer<T>>
    where
        Self: Sized,
    {
        let QueueParts { device, stream, recorder } = self.__parts();
        let placement =
            if recorder.is_some() { Placement::Device } else { Placement::Pool(stream) };
        device.driver().expect_scratch(len.saturating_mul(size_of::<T>()))?;
        // SAFETY: any bits are a valid `Pod`, and the host's own memory is written first.
        unsafe {
            match device.kind() {
                DeviceKind::Cpu => transfer::filled(device, placement, len, pattern_of(&0_u8)),
                _ => Buffer::allocate(device, placement, len),
            }
        }
    }
}

impl<Q: sealed::Sealed + ?Sized> Queue for Q {}

mod sealed {
    use crate::backend::StreamId;
    use crate::{Device, Recorder};

    #[derive(Clone, Copy)]
    pub struct QueueParts<'a> {
        pub(crate) device: &'a Device,
        pub(crate) stream: StreamId,
        /// Keeps the work instead of running it.
        pub(crate) recorder: Option<&'a Recorder>,
    }

    pub trait Sealed {
        /// Every `impl Queue` has this method, so its name keeps out of users' way.
        fn __parts(&self) -> QueueParts<'_>;
    }
}

impl sealed::Sealed for Device {
    #[inline]
    fn __parts(&self) -> QueueParts<'_> {
        QueueParts { device: self, stream: DEFAULT_STREAM, recorder: None }
    }
}

impl sealed::Sealed for Stream {
    #[inline]
    fn __parts(&self) -> QueueParts<'_> {
        QueueParts { device: &self.device, stream: self.id, recorder: None }
    }
}

impl sealed::Sealed for Recorder {
    fn __parts(&self) -> QueueParts<'_> {
        QueueParts { device: &self.device, stream: DEFAULT_STREAM, recorder: Some(self) }
    }
}

impl<Q: sealed::Sealed + ?Sized> sealed::Sealed for &Q {
    fn __parts(&self) -> QueueParts<'_> {
        Q::__parts(self)
    }
}

impl<Q: sealed::Sealed + ?Sized> sealed::Sealed for Arc<Q> {
    fn __parts(&self) -> QueueParts<'_> {
        Q::__parts(self)
    }
}
