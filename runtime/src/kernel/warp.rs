//! The running warp: consecutive threads of a block that can trade values without memory.
//!
//! A warp has 32 or 64 lanes, and the last of a block may have fewer. Every lane of a warp must
//! make the same call to a function here, apart from [`size`], [`lanes`], [`lane`], [`index`],
//! [`active`] and [`tile`]. Code that only some lanes run uses a [`Group`] of them.
//! These functions panic outside a launch.

mod exchange;
mod group;

use core::panic::Location;

pub use self::exchange::Exchange;
pub use self::group::{Group, active, match_any, tile};
use super::intrinsics;
use crate::{block, thread};

/// The lanes of a whole warp: 32, or 64 on AMD's gfx9. It is a constant in each image.
#[inline(always)]
pub fn size() -> usize {
    // SAFETY: this intrinsic takes no pointers.
    unsafe { intrinsics::warp_size() as usize }
}

/// The lanes that this warp has: [`size`], unless it is the last of its block.
#[inline(always)]
pub fn lanes() -> usize {
    let threads = block::dim().volume();
    // The first test is decided at compile time, if the kernel names its block.
    if threads.is_multiple_of(size()) || index() < threads / size() {
        size()
    } else {
        threads % size()
    }
}

/// The thread's place in its warp.
#[inline(always)]
pub fn lane() -> usize {
    // In a block of two warps, LLVM would make `%` a difference whose range it then forgets.
    thread::rank() & (size() - 1)
}

/// The warp's place in its block.
#[inline(always)]
pub fn index() -> usize {
    thread::rank() / size()
}

/// Waits for the other lanes: CUDA's `__syncwarp`. What any wrote before, all see after.
#[inline(always)]
#[track_caller]
pub fn sync() {
    // SAFETY: this intrinsic takes no pointers.
    unsafe { intrinsics::warp_barrier(Location::caller()) }
}

/// The `value` of the lane `from`, or this lane's own if there is no such lane.
#[inline(always)]
#[track_caller]
pub fn shuffle<T: Exchange<Form>, Form>(value: T, from: usize) -> T {
    let (from, at) = (if from < lanes() { from } else { lane() }, Location::caller());
    // SAFETY: the lane exists.
    value.map_words(
        #[inline(always)]
        |word| unsafe { intrinsics::shuffle(word, from as u32, at) },
    )
}

/// The `value` of the lane that is `distance` lower, or this lane's own if there is none.
#[inline(always)]
#[track_caller]
pub fn shuffle_up<T: Exchange<Form>, Form>(value: T, distance: usize) -> T {
    shuffle(value, lane().checked_sub(distance).unwrap_or(lane()))
}

/// The `value` of the lane that is `distance` higher, or this lane's own if there is none.
#[inline(always)]
#[track_caller]
pub fn shuffle_down<T: Exchange<Form>, Form>(value: T, distance: usize) -> T {
    shuffle(value, lane().saturating_add(distance))
}

/// The `value` of the lane whose number differs in the bits of `mask`, or this lane's own.
#[inline(always)]
#[track_caller]
pub fn shuffle_xor<T: Exchange<Form>, Form>(value: T, mask: usize) -> T {
    let (mask, at) = (if lane() ^ mask < lanes() { mask } else { 0 }, Location::caller());
    // SAFETY: the lane exists.
    value.map_words(
        #[inline(always)]
        |word| unsafe { intrinsics::shuffle_xor(word, lane() as u32, mask as u32, at) },
    )
}

/// A bit for each lane whose `vote` is true, with lane 0 lowest.
#[inline(always)]
#[track_caller]
pub fn ballot(vote: bool) -> u64 {
    // SAFETY: this intrinsic takes no pointers.
    unsafe { intrinsics::ballot(vote.into(), Location::caller()) }
}

/// Whether some lane's `vote` is true.
#[inline(always)]
#[track_caller]
pub fn any(vote: bool) -> bool {
    ballot(vote) != 0
}

/// Whether every lane's `vote` is true.
#[inline(always)]
#[track_caller]
pub fn all(vote: bool) -> bool {
    !any(!vote)
}

/// Gives every lane the values of all, combined in their order. `combine` must be associative.
#[inline(always)]
#[track_caller]
pub fn reduce<T: Exchange<Form>, Form>(value: T, combine: impl Fn(T, T) -> T) -> T {
    if lanes() < size() {
        return shuffle(scan(value, combine), lanes() - 1);
    }
    reduce_runs(value, size(), combine)
}

/// The same for each run of `len` lanes of a whole warp. That is a power of two.
#[inline(always)]
#[track_caller]
pub(crate) fn reduce_runs<T: Exchange<Form>, Form>(
    mut value: T,
    len: usize,
    combine: impl Fn(T, T) -> T,
) -> T {
    for round in 0..len.trailing_zeros() {
        let other = shuffle_xor(value, 1 << round);
        // With a call on each way, the warp would run a long `combine` twice.
        let (lower, upper) = if lane() >> round & 1 == 0 { (value, other) } else { (other, value) };
        value = combine(lower, upper);
    }
    value
}

/// The values of the lanes up to and with this one, combined in their order.
#[inline(always)]
#[track_caller]
pub fn scan<T: Exchange<Form>, Form>(mut value: T, combine: impl Fn(T, T) -> T) -> T {
    for round in 0..size().ilog2() {
        let earlier = shuffle_up(value, 1 << round);
        if lane() >= 1 << round {
            value = combine(earlier, value);
        }
    }
    value
}

/// Like [`scan`], without this lane's own value. The first lane gets `identity`.
#[inline(always)]
#[track_caller]
pub fn exclusive_scan<T: Exchange<Form>, Form>(
    value: T,
    identity: T,
    combine: impl Fn(T, T) -> T,
) -> T {
    let earlier = shuffle_up(scan(value, combine), 1);
    if lane() == 0 { identity } else { earlier }
}
