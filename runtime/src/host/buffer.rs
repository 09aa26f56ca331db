//! Device memory that is owned.

use std::alloc::Layout;
use std::fmt;
use std::ops::{Deref, DerefMut};

use super::slice::Region;
use crate::backend::{MEMORY_ALIGN, out_of_memory};
use crate::{Device, DeviceSlice, Result};

/// An array in a device's memory, made by [`Device::upload`] or [`Device::zeroed`].
///
/// It is to [`DeviceSlice`], which has the methods, what `Vec` is to a slice. Dropping it while a
/// kernel still uses it is fine.
pub struct Buffer<T>(Region<T>);

impl<T> Buffer<T> {
    /// # Safety
    ///
    /// The elements hold arbitrary bits, which must not be read unless they are a valid `T`.
    pub(crate) unsafe fn allocate(device: &Device, len: usize) -> Result<Self> {
        const {
            assert!(align_of::<T>() <= MEMORY_ALIGN, "device memory is aligned to 256 bytes only");
        }
        let layout = Layout::array::<T>(len).ok().filter(|_| len <= isize::MAX as usize);
        let address = match layout.map(|layout| layout.size()) {
            Some(0) => MEMORY_ALIGN,
            Some(bytes) => device.memory().allocate(bytes)?,
            None => {
                return Err(out_of_memory(device.name(), len as u128 * size_of::<T>() as u128));
            }
        };
        Ok(Self(Region::new(device.clone(), address, len)))
    }
}

impl<T> Drop for Buffer<T> {
    fn drop(&mut self) {
        if self.bytes() > 0 {
            // SAFETY: this is the allocation that `allocate` made, and no view outlives it.
            unsafe { self.device().memory().free(self.as_ptr().addr(), self.bytes()) }
        }
    }
}

impl<T> Deref for Buffer<T> {
    type Target = DeviceSlice<T>;

    fn deref(&self) -> &DeviceSlice<T> {
        self.0.as_slice()
    }
}

impl<T> DerefMut for Buffer<T> {
    fn deref_mut(&mut self) -> &mut DeviceSlice<T> {
        self.0.as_mut_slice()
    }
}

impl<T> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.deref().fmt(f)
    }
}
