//! Advice to the compiler and the caches. None of it changes a result.

use bytemuck::cast;

use super::intrinsics;
use super::native::named;
use crate::Pod;
use crate::target::{self, Target};

/// Asks for `COPIES` of the body of the loop that this call is in: CUDA's `#pragma unroll COPIES`.
///
/// 1 keeps the loop as it is written.
#[inline(always)]
pub fn unroll<const COPIES: u32>() {
    const { assert!(COPIES > 0, "a loop needs one copy of its body; see `unroll_fully`") };
    // SAFETY: the count is a constant.
    unsafe { intrinsics::unroll(COPIES) }
}

/// Asks for the loop that this call is in to be written out, if its count is a constant.
///
/// Short loops are without asking. One of over 512 turns, or that would be huge, stays a loop.
#[inline(always)]
pub fn unroll_fully() {
    // SAFETY: the count is a constant.
    unsafe { intrinsics::unroll(0) }
}

/// The size of `T` if the running GPU can move one in a single access with a hint, or else 0.
#[inline(always)]
fn access_bytes<T>() -> usize {
    let has_hints = matches!(target::current(), Target::Nvidia(_) | Target::Amd(_));
    if has_hints && align_of::<T>() == size_of::<T>() { size_of::<T>() } else { 0 }
}

/// Reads a value that will not be read again soon, so that caches keep others: CUDA's `__ldcs`.
///
/// The hint applies to types whose size and alignment are both 4, 8 or 16.
#[inline(always)]
pub fn load_streaming<T: Pod>(from: &T) -> T {
    let pointer = core::ptr::from_ref(from);
    // SAFETY: each operation reads one aligned value of its size.
    unsafe {
        match access_bytes::<T>() {
            4 => cast::<u32, T>(named!("load_streaming_4", pointer)),
            8 => cast::<u64, T>(named!("load_streaming_8", pointer)),
            16 => {
                let (a, b, c, d) = named!("load_streaming_16", pointer);
                cast::<[u32; 4], T>([a, b, c, d])
            }
            _ => *from,
        }
    }
}

/// Writes a value that will not be read soon: CUDA's `__stcs`. See [`load_streaming`].
#[inline(always)]
pub fn store_streaming<T: Pod>(to: &mut T, value: T) {
    let pointer = core::ptr::from_mut(to);
    // SAFETY: each operation writes one aligned value of its size.
    unsafe {
        match access_bytes::<T>() {
            4 => named!("store_streaming_4", pointer, cast::<T, u32>(value)),
            8 => named!("store_streaming_8", pointer, cast::<T, u64>(value)),
            16 => {
                let [a, b, c, d]: [u32; 4] = cast(value);
                named!("store_streaming_16", pointer, a, b, c, d)
            }
            _ => *to = value,
        }
    }
}

/// Has the cache fetch the line that `place` is in, if that is in a buffer. It acts on NVIDIA's GPUs.
#[inline(always)]
pub fn prefetch<T>(place: &T) {
    if let Target::Nvidia(_) = target::current() {
        // SAFETY: the operation takes any address, and reads nothing.
        unsafe { named!("prefetch", core::ptr::from_ref(place)) }
    }
}
