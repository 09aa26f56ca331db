//! Host memory that a device can reach by itself.

use std::ptr::with_exposed_provenance_mut;

use super::slice::Region;
use crate::backend::{Placement, Work};
use crate::{Buffer, Device, Pod, Result};

/// An array in pinned (page-locked) host memory, made by [`Device::pinned`].
///
/// [`Stream::copy`](crate::Stream::copy) moves it to and from the device at the full rate of the
/// bus, while the host and other streams go on. It has the methods of a [`Buffer`], so it has
/// views, and a kernel can use it directly. Dropping it waits for the work that uses it.
///
/// ```
/// # use kernite::prelude::*;
/// # let device = Device::cpu();
/// let mut staging = device.pinned::<u32>(2)?;
/// staging.host_mut()?.copy_from_slice(&[3, 4]);
/// let buffer = device.new_stream()?.copy_of(&staging)?;
/// assert_eq!(buffer.to_vec()?, [3, 4]);
/// # Ok::<(), kernite::Error>(())
/// ```
pub struct Pinned<T>(pub(crate) Region<T>);

impl Device {
    /// Makes `len` zeros in page-locked host memory, for copies to and from this device.
    pub fn pinned<T: Pod>(&self, len: usize) -> Result<Pinned<T>> {
        // SAFETY: the memory is the host's and is new, and zeros are a valid `Pod`.
        unsafe {
            let pinned = Pinned(Buffer::<T>::allocate(self, Placement::Pinned, len)?.0);
            pinned.start().write_bytes(0, len);
            Ok(pinned)
        }
    }
}

impl<T: Pod> Pinned<T> {
    /// Waits for the work that writes the elements, and lends them to the host.
    ///
    /// This returns that work's fault, if no earlier call has.
    pub fn host(&self) -> Result<&[T]> {
        self.device().connection().wait(Work::Touching(self.access(false)))?;
        // SAFETY: no write is in flight, and a new one needs `&mut`, as nothing retains the memory.
        Ok(unsafe { std::slice::from_raw_parts(self.start(), self.len()) })
    }

    /// Like [`host`](Self::host), for writing. It also waits for the work that reads the elements.
    pub fn host_mut(&mut self) -> Result<&mut [T]> {
        self.device().connection().wait(Work::Touching(self.access(true)))?;
        // SAFETY: no work is in flight, and new work needs a borrow, as nothing retains the memory.
        Ok(unsafe { std::slice::from_raw_parts_mut(self.start(), self.len()) })
    }

    fn start(&self) -> *mut T {
        with_exposed_provenance_mut(self.as_ptr().addr())
    }
}
