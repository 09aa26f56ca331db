//! What a kernel with roles or peers does at its start and its ends, so that no thread waits for ever.
//!
//! The code generator finds these functions by their names, and moves their calls. Nothing here may panic.

use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

use super::{cluster, warpgroup};
use crate::target::{self, Target};
use crate::{block, shared, thread};

struct Status {
    /// Not 0 once a thread of the cluster has faulted.
    failed: &'static AtomicU32,
    /// Not 0 while the block's threads are in their roles.
    in_roles: &'static AtomicU32,
    ended_threads: &'static AtomicU32,
    ended_blocks: &'static AtomicU32,
}

#[inline(always)]
fn status() -> Status {
    let [failed, in_roles, ended_threads, ended_blocks] = shared!([AtomicU32; 4]);
    Status { failed, in_roles, ended_threads, ended_blocks }
}

/// The CPU device ends all threads of a launch that has failed, and keeps a cluster's memory.
#[inline(always)]
fn is_gpu() -> bool {
    target::current() != Target::Cpu
}

#[inline(always)]
pub fn install() {
    if is_gpu() {
        at_start::<()>();
        at_fault::<()>();
        at_return::<()>();
    }
}

#[inline(always)]
pub fn has_failed() -> bool {
    is_gpu() && status().failed.load(Relaxed) != 0
}

#[inline(always)]
pub fn note_roles(are_taken: bool) {
    if is_gpu() {
        status().in_roles.store(are_taken.into(), Relaxed);
    }
}

// These are generic, and so arrive with the user's own bitcode.

#[inline(never)]
#[allow(clippy::extra_unused_type_parameters)]
fn at_start<Any>() {
    let Status { failed, in_roles, ended_threads, ended_blocks } = status();
    if thread::rank() == 0 {
        failed.store(0, Relaxed);
        in_roles.store(0, Relaxed);
        ended_threads.store(0, Relaxed);
        ended_blocks.store(0, Relaxed);
    }
    // No block may use another's memory before that one has started.
    cluster::sync();
}

#[inline(never)]
fn at_fault<Any>() {
    cluster::for_each_copy(status().failed, |failed| failed.store(1, Relaxed));
    if status().in_roles.load(Relaxed) != 0 {
        warpgroup::desert();
    }
    at_return::<Any>();
}

/// The last thread of a block stays until all blocks have ended, as they may still use its memory.
#[inline(never)]
#[allow(clippy::extra_unused_type_parameters)]
fn at_return<Any>() {
    let Status { ended_threads, ended_blocks, .. } = status();
    if cluster::size() > 1
        && ended_threads.fetch_add(1, AcqRel).wrapping_add(1) as usize == block::threads()
    {
        cluster::for_each_copy(ended_blocks, |count| _ = count.fetch_add(1, Release));
        while ended_blocks.load(Acquire) as usize != cluster::size() {
            cluster::sync();
        }
    }
}

/// The build refuses a barrier of the block between a call to this and one to [`role_ends`].
#[inline(never)]
#[allow(clippy::extra_unused_type_parameters)]
pub fn role_starts<Any>() {}

#[inline(never)]
#[allow(clippy::extra_unused_type_parameters)]
pub fn role_ends<Any>() {}
