//! Copies from a buffer to shared memory that run beside the thread: CUDA's `cp.async`.
//!
//! A thread [`start`]s copies, closes them as a group with [`commit`], and later [`wait`]s. Until
//! then the cells hold arbitrary values. Other threads see them after a further
//! [`block::sync`](crate::block::sync). Where the hardware has no such copy, `start` copies at once.

use super::native::named;
use crate::target::{self, Target};
use crate::{Pod, Slot};

#[inline(always)]
fn is_native() -> bool {
    matches!(target::current(), Target::Nvidia(80..))
}

/// Starts a copy. It is asynchronous for a type whose size and alignment are both 4, 8 or 16.
#[inline(always)]
#[track_caller]
pub fn start<T: Pod>(to: &Slot<T>, from: &T) {
    let (cell, source) = (core::ptr::from_ref(to), core::ptr::from_ref(from));
    // SAFETY: each operation copies one aligned value of its size, or says that it has not. Any
    // bits are a valid `T`, should the source change or a reader come too early.
    let started: u32 = unsafe {
        match size_of::<T>() {
            size if size != align_of::<T>() || !is_native() => 0,
            4 => named!("copy_async_4", cell, source),
            8 => named!("copy_async_8", cell, source),
            16 => named!("copy_async_16", cell, source),
            _ => 0,
        }
    };
    if started == 0 {
        to.set(*from);
    }
}

/// Makes a group of the copies that this thread has started since its last group.
#[inline(always)]
pub fn commit() {
    if is_native() {
        // SAFETY: the operation takes no operands.
        unsafe { named!("commit_copies") }
    }
}

/// Waits until at most the newest `PENDING` of this thread's groups are unfinished.
#[inline(always)]
pub fn wait<const PENDING: u32>() {
    if is_native() {
        // SAFETY: the operation takes any count.
        unsafe { named!("wait_for_copies", PENDING) }
    }
}
