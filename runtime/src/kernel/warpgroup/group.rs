//! How warpgroups start, meet and end.
//!
//! A `wgmma` that one warp misses is a trap, which poisons the context. So on NVIDIA a group's threads vote at
//! a barrier before each. If all lanes of a warp fault, the last goes on voting until the other warps have too.

use core::marker::PhantomData;
use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
use core::sync::atomic::{AtomicU32, compiler_fence};

use kernite_abi::MAX_BLOCK_THREADS;

use super::THREADS;
use crate::kernel::native::named;
use crate::kernel::tensor_map::has_engine;
use crate::kernel::{hooks, intrinsics};
use crate::target::{self, Target};
use crate::{block, cluster, shared, thread, warp};

const MAX_GROUPS: usize = MAX_BLOCK_THREADS / THREADS;

/// What a group meets for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Meeting {
    Product,
    Sync,
    End,
}

const WARPS: usize = THREADS / 32;

/// The 128 consecutive threads that run a closure of [`each`] or of a [pipeline](crate::pipeline::run).
///
/// All of them must make the same calls with the same tiles.
#[derive(Debug, Clone, Copy)]
pub struct Warpgroup<'r> {
    /// Its place in the block.
    number: usize,
    /// The number of the first group of its role.
    first: usize,
    role: PhantomData<&'r *const ()>,
}

/// Runs `work` in each warpgroup of the block, after a barrier and before another.
///
/// The block must be whole warpgroups, and all its threads must call this. The build refuses a barrier
/// of the block or the cluster in `work`.
#[inline(always)]
#[track_caller]
pub fn each(work: impl FnOnce(Warpgroup<'_>)) {
    take_roles(false, None::<fn(Warpgroup<'_>)>, work);
}

/// If there is a `producer`, the first group runs it and gives most of its registers to the others.
#[inline(always)]
#[track_caller]
pub fn take_roles(
    spans_cluster: bool,
    producer: Option<impl FnOnce(Warpgroup<'_>)>,
    consumer: impl FnOnce(Warpgroup<'_>),
) {
    let (first, groups) = (usize::from(producer.is_some()), block::threads() / THREADS);
    assert!(block::threads().is_multiple_of(THREADS), "the block must be whole warpgroups of 128");
    assert!(groups > first, "a pipeline needs a block of at least two warpgroups");
    hooks::install();
    if let Some(word) = counters().as_flattened().get(thread::rank()) {
        word.store(0, Relaxed);
    }
    fence_for_engine();
    require_all::<true>(spans_cluster);
    hooks::note_roles(true);

    let mut number = thread::rank() / THREADS;
    if is_nvidia() {
        // `ptxas` then knows that a warp agrees on it, and on the tiles that follow from it.
        number = warp::shuffle(number as u32, 0).min(groups as u32 - 1) as usize;
    }
    hooks::role_starts::<()>();
    match producer {
        Some(producer) if number == 0 => {
            reallocate(0);
            Warpgroup::play(0, 0, producer);
        }
        _ => {
            if first > 0 {
                reallocate(1);
            }
            Warpgroup::play(number, first, consumer);
        }
    }
    hooks::role_ends::<()>();
    require_all::<false>(spans_cluster);
    if first > 0 {
        reallocate(if number == 0 { 2 } else { 3 });
    }
}

/// Waits for the block or the cluster, and panics in all of a block that has lost a thread.
#[inline(always)]
#[track_caller]
fn require_all<const IS_START: bool>(spans_cluster: bool) {
    let present = &shared!([AtomicU32; 2])[usize::from(IS_START)];
    present.store(0, Relaxed);
    block::sync();
    hooks::note_roles(false);
    present.fetch_add(1, Relaxed);
    if spans_cluster {
        cluster::sync()
    } else {
        block::sync()
    };
    let is_whole = present.load(Relaxed) as usize == block::threads();
    // No role may start, and fault, before all have seen that.
    block::sync();
    assert!(is_whole, "some threads of the block have ended, or do not take their roles");
}

/// The steps are the producer's start, a consumer's start, and the end of each.
#[inline(always)]
fn reallocate(step: u32) {
    if is_hopper() {
        // SAFETY: each group is whole, and the code generator counts the registers.
        unsafe {
            match step {
                0 => named!("sm_90a.lend_registers"),
                1 => named!("sm_90a.take_registers"),
                2 => named!("sm_90a.recall_registers"),
                _ => named!("sm_90a.return_registers"),
            }
        }
    }
}

/// Has the copy engine and the tensor cores see this thread's accesses to shared memory.
#[inline(always)]
pub fn fence_for_engine() {
    if has_engine() {
        // SAFETY: the operation takes no operands.
        unsafe { named!("fence_async") }
    }
}

/// Has the last lane of a warp that has faulted in its role stay until the rest of its group has.
#[inline(always)]
pub fn desert() {
    let (group, warp) = (thread::rank() >> THREADS.ilog2(), thread::rank() >> 5);
    if is_nvidia()
        && let Some(faulted) = counters().as_flattened().get(warp)
        && faulted.fetch_add(1, Relaxed) == 31
    {
        while vote(group, true) != WARPS as u32 {}
    }
}

#[inline(always)]
pub fn is_hopper() -> bool {
    target::current() == Target::SM_90A
}

#[inline(always)]
fn is_nvidia() -> bool {
    matches!(target::current(), Target::Nvidia(_))
}

/// Waits for the group of that `number`, and counts its votes.
#[inline(always)]
fn vote(number: usize, vote: bool) -> u32 {
    // SAFETY: the barriers after the first are the groups' own.
    unsafe { named!("warpgroup_vote", (number as u32).wrapping_add(1), u32::from(vote)) }
}

/// For each group, on NVIDIA: the lanes of each warp that have faulted. Elsewhere: how often a thread has come
/// to each kind of meeting.
#[inline(always)]
fn counters() -> &'static [[AtomicU32; WARPS]; MAX_GROUPS] {
    shared!([[AtomicU32; WARPS]; MAX_GROUPS])
}

impl Warpgroup<'_> {
    #[inline(always)]
    #[track_caller]
    fn play(number: usize, first: usize, role: impl FnOnce(Warpgroup<'_>)) {
        let group = Warpgroup { number, first, role: PhantomData };
        role(group);
        group.agree(Meeting::End);
        if is_hopper() {
            // SAFETY: the whole group is here. A product may have been forgotten.
            let () = unsafe { named!("finish_products") };
        }
    }

    /// Its place among the groups that run the same closure.
    #[inline(always)]
    pub fn index(self) -> usize {
        self.number.saturating_sub(self.first)
    }

    /// The thread's place in the group.
    #[inline(always)]
    pub fn rank(self) -> usize {
        thread::rank() % THREADS
    }

    /// The two rows of a product of which this thread holds some sums.
    #[inline(always)]
    pub fn rows(self) -> [usize; 2] {
        super::accumulator::own_rows()
    }

    /// Waits for the group's other threads. What any wrote before, all threads and products see after.
    #[inline(always)]
    #[track_caller]
    pub fn sync(self) {
        fence_for_engine();
        self.agree(Meeting::Sync);
    }

    /// Waits for the group's other threads, and panics unless all have come for the same `meeting`.
    #[inline(always)]
    #[track_caller]
    pub(super) fn agree(self, meeting: Meeting) {
        let is_agreed = if is_nvidia() { self.vote_on(meeting) } else { self.count_in(meeting) };
        assert!(is_agreed, "the threads of a warpgroup make different calls");
    }

    #[inline(always)]
    #[track_caller]
    fn vote_on(self, meeting: Meeting) -> bool {
        // A warp that has lost lanes would cast too few votes, and might pass for one that has faulted.
        if meeting != Meeting::Product {
            warp::sync();
            assert!(!hooks::has_failed(), "another thread has faulted");
        }
        // A warp that has faulted casts one vote. No mixture gives the sum that four equal warps do.
        let voters = [0, 5, 6][meeting as usize];
        vote(self.number, warp::lane() < voters) as usize == WARPS * voters
    }

    /// Only a `sync` orders memory, so that the checker finds one that is missing.
    #[inline(always)]
    #[track_caller]
    fn count_in(self, meeting: Meeting) -> bool {
        let (counts, is_sync) = (&counters()[self.number % MAX_GROUPS], meeting == Meeting::Sync);
        let [own, other, third] = [0, 1, 2].map(|n| &counts[(meeting as usize + n) % 3]);
        let place = own.fetch_add(1, if is_sync { AcqRel } else { Relaxed });
        // A `sync` ends in a word of its own, as the count also passes on what threads release at the next one.
        let (passed, order) = if is_sync { (&counts[3], Acquire) } else { (own, Relaxed) };
        if is_sync && place % THREADS as u32 == THREADS as u32 - 1 {
            passed.store(place.wrapping_add(1), Release);
        }
        let is_waiting = || passed.load(order) / THREADS as u32 == place / THREADS as u32;
        while is_waiting() {
            let is_split =
                !(other.load(Relaxed) | third.load(Relaxed)).is_multiple_of(THREADS as u32);
            compiler_fence(SeqCst);
            if hooks::has_failed() || is_split && is_waiting() {
                return false;
            }
            // SAFETY: this intrinsic takes no pointers.
            unsafe { intrinsics::pause() };
        }
        true
    }
}
