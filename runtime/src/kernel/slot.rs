//! The cell through which threads share plain data.

use core::cell::UnsafeCell;
use core::fmt;
use core::mem::MaybeUninit;
use core::panic::Location;

use super::intrinsics;
use crate::Pod;

/// A cell that any thread may read and write.
///
/// A write is visible to the other threads of the block after [`block::sync`](crate::block::sync),
/// and to everyone after the launch. A read that races with a write gives an arbitrary value.
#[repr(transparent)]
pub struct Slot<T>(UnsafeCell<T>);

impl<T: Pod> Slot<T> {
    /// Reads the value.
    #[inline(always)]
    #[track_caller]
    pub fn get(&self) -> T {
        let mut value = MaybeUninit::<T>::uninit();
        // SAFETY: both places have `T`'s layout, and any bits are a valid `T`.
        unsafe {
            let (to, cell) = (value.as_mut_ptr().cast(), self.0.get().cast());
            intrinsics::read_cell(to, cell, size_of::<T>(), align_of::<T>(), Location::caller());
            value.assume_init()
        }
    }

    /// Writes the value.
    #[inline(always)]
    #[track_caller]
    pub fn set(&self, value: T) {
        let (cell, from) = (self.0.get().cast(), (&raw const value).cast());
        // SAFETY: both places have `T`'s layout, and `T` has no padding.
        unsafe {
            intrinsics::write_cell(cell, from, size_of::<T>(), align_of::<T>(), Location::caller())
        }
    }
}

impl<T> fmt::Debug for Slot<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Slot").finish_non_exhaustive()
    }
}
