//! The running cluster: neighbouring blocks along x that run at once, and can use each other's shared memory.
//!
//! `#[kernel(cluster = 2)]` asks for them. NVIDIA's GPUs have them from `sm_90` on, and so does the
//! CPU device. In any other kernel, each block is a cluster of its own.
//!
//! ```
//! # use kernite::prelude::*;
//! # let device = Device::cpu();
//! use kernite::cluster;
//!
//! #[kernel(block = 2, cluster = 2)]
//! fn swap_halves(values: &[Slot<u32>]) {
//!     let (own, value) = (shared!([Slot<u32>; 2]), &values[thread::global_index()]);
//!     own[thread::rank()].set(value.get());
//!     cluster::sync();
//!     value.set(cluster::peer(own, cluster::rank() ^ 1)[thread::rank()].get());
//! }
//!
//! let mut values = device.upload(&[1, 2, 3, 4])?;
//! swap_halves::launch(&device, Grid::cover(4), &mut values)?;
//! assert_eq!(values.to_vec()?, [3, 4, 1, 2]);
//! # Ok::<(), kernite::Error>(())
//! ```

use core::panic::Location;
use core::ptr;

use super::{hooks, intrinsics};
use crate::{Shareable, block};

/// The blocks of a cluster. It is a constant in each kernel.
#[inline(always)]
pub fn size() -> usize {
    // SAFETY: this intrinsic takes no pointers, and gives at least 1.
    unsafe {
        let size = intrinsics::cluster_size() as usize;
        core::hint::assert_unchecked(size > 0);
        size
    }
}

/// The block's place in its cluster.
#[inline(always)]
pub fn rank() -> usize {
    block::index().x % size()
}

/// Waits until every thread of the cluster has come here. What any wrote before, all see after.
#[inline(always)]
#[track_caller]
pub fn sync() {
    if size() == 1 {
        return block::sync();
    }
    // SAFETY: this intrinsic takes no pointers.
    unsafe { intrinsics::cluster_barrier(Location::caller()) }
}

/// The copy of this block's shared `cells` that the block of that `rank` has: CUDA's `map_shared_rank`.
///
/// It stays valid after that block has ended.
///
/// # Panics
///
/// If there is no such block, or if the cells are not in this block's own shared memory.
#[inline(always)]
#[track_caller]
pub fn peer<T: Shareable>(cells: &[T], rank: usize) -> &[T] {
    assert!(rank < size(), "a cluster of {} blocks has none of rank {rank}", size());
    if size() == 1 || size_of_val(cells) == 0 {
        return cells;
    }
    hooks::install();
    // SAFETY: the block exists.
    let start = unsafe { intrinsics::cluster_peer(cells.as_ptr().cast(), rank as u32) };
    assert!(!start.is_null(), "only cells in the block's own shared memory have peers");
    // SAFETY: each block has the same allocations, and the hooks keep them until all have ended.
    unsafe { &*ptr::slice_from_raw_parts(start.cast(), cells.len()) }
}

/// Visits each block's copy of `cell`, which is in shared memory. It cannot panic.
#[inline(always)]
#[allow(clippy::transmute_ptr_to_ref)]
pub(super) fn for_each_copy<T: Shareable>(cell: &'static T, visit: impl Fn(&T)) {
    if size() == 1 {
        return visit(cell);
    }
    let mut rank = size() as u32;
    while let Some(lower) = rank.checked_sub(1) {
        rank = lower;
        // SAFETY: as in `peer`. A dereference would give debug builds a check that can panic.
        visit(unsafe {
            core::mem::transmute::<*const u8, &T>(intrinsics::cluster_peer(
                ptr::from_ref(cell).cast(),
                rank,
            ))
        });
    }
}
