//! Decides which of a block's waiting threads run next.
//!
//! Whatever the threads wait at, some of them are released, so no barrier or shuffle can hang.

use std::ops::Range;

use corosensei::Coroutine;
use kernite_abi::{Caller, MAX_BLOCK_THREADS};
use smallvec::SmallVec;

use super::stacks::FiberStack;
use super::worker::Worker;

/// The lanes of the widest warp.
pub const MAX_LANES: usize = 64;

const MIN_LANES: usize = 32;

/// The members of a meeting that is not a group's.
pub const WHOLE_WARP: u64 = u64::MAX;

/// The meetings of other lanes for which active lanes wait, in case those spin on them: at first,
/// and once that has happened.
const PATIENCE: [usize; 2] = [1 << 12, 1 << 4];

/// The meetings that a warp may hold before the next has its turn, in case it spins on that one.
const MEETINGS_PER_TURN: usize = 64;

pub type Fiber = Coroutine<(), Stop, (), FiberStack>;

/// What a thread waits at. It is a word, so that a [`Stop`] has no padding and is quick to copy.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u32)]
pub enum Meeting {
    Barrier,
    GridBarrier,
    ClusterBarrier,
    WarpBarrier,
    Shuffle,
    Ballot,
    Match,
    /// The lanes that are further behind. Its value is its place in the kernel's order.
    Active,
    /// Nothing: it may be spinning, and lets the others run.
    Pause,
}

impl Meeting {
    #[inline(always)]
    pub fn is_within_warp(self) -> bool {
        !matches!(self, Self::Barrier | Self::GridBarrier | Self::ClusterBarrier)
    }
}

/// Why a thread gave up its core.
#[derive(Clone, Copy)]
pub struct Stop {
    pub meeting: Meeting,
    /// What it brings to a shuffle or a ballot.
    pub value: u32,
    /// The lanes that are to come.
    pub members: u64,
    pub at: Caller,
}

impl Stop {
    #[inline(always)]
    pub fn new(meeting: Meeting, value: u32, at: Caller) -> Self {
        Self { meeting, value, members: WHOLE_WARP, at }
    }

    #[inline(always)]
    fn is_of_group(&self) -> bool {
        self.members != WHOLE_WARP || self.meeting == Meeting::Active
    }
}

/// For each thread of a block, its fiber and its stop, unless it has ended.
#[derive(Default)]
pub struct Waiting {
    fibers: Vec<Option<Fiber>>,
    stops: Vec<Option<Stop>>,
    count: usize,
    /// Whether a thread may be waiting at something other than a barrier.
    has_warp_work: bool,
    /// Whether a thread has waited for only some lanes.
    has_groups: bool,
    /// For each warp, the rounds in a row in which active lanes have been kept waiting.
    overtaken: [usize; MAX_BLOCK_THREADS / MIN_LANES],
    has_spun: bool,
}

impl Waiting {
    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    /// Adds the thread that has just stopped for the first time.
    #[inline]
    pub fn add(&mut self, worker: &Worker<'_>, fiber: Fiber, stop: Stop) {
        if self.fibers.is_empty() {
            self.fibers.resize_with(worker.threads, || None);
            self.stops.resize(worker.threads, None);
        }
        let thread = worker.rank();
        (self.fibers[thread], self.stops[thread]) = (Some(fiber), Some(stop));
        self.has_warp_work |= stop.meeting.is_within_warp();
        self.has_groups |= stop.is_of_group();
        self.count += 1;
    }

    /// Runs the threads to their ends. As on a GPU, one that has ended counts as having arrived.
    ///
    /// Those of a failed launch end where they are: what they wait for may never come.
    pub fn finish(&mut self, worker: &Worker<'_>) {
        let warp_size = worker.running.options.warp_size();
        while !self.is_empty() {
            if worker.running.has_failed() {
                self.fibers.drain(..).flatten().for_each(|fiber| worker.abandon(fiber));
                *self = Self::default();
            } else if self.has_warp_work {
                let mut is_unfinished = false;
                for first in (0..worker.threads).step_by(warp_size) {
                    let lanes = first..worker.threads.min(first + warp_size);
                    is_unfinished |= self.take_turn(worker, lanes);
                }
                self.has_warp_work = is_unfinished;
            } else {
                worker.check(|checker| checker.release_block(&self.stops));
                let first = self.stops.iter().flatten().next();
                if let Some(&stop) = first.filter(|stop| stop.meeting != Meeting::Barrier) {
                    worker.meet_grid(stop);
                }
                self.resume_where(worker, 0..worker.threads, |_| true);
            }
        }
    }

    /// Runs a warp for a while. Returns false if its lanes have all reached a barrier or ended.
    fn take_turn(&mut self, worker: &Worker<'_>, lanes: Range<usize>) -> bool {
        let is_paused = |stop: &Stop| stop.meeting == Meeting::Pause;
        let awaits_warp = |stop: &Stop| stop.meeting.is_within_warp();
        for _ in 0..MEETINGS_PER_TURN {
            let has_paused = self.stops[lanes.clone()].iter().flatten().any(is_paused);
            let has_released = self.has_groups && self.release_groups(worker, &lanes, has_paused);
            if has_paused {
                self.resume_where(worker, lanes, is_paused);
                return true;
            } else if !has_released {
                let stops = &self.stops[lanes.clone()];
                let Some(first) = stops.iter().flatten().find(|it| awaits_warp(it)) else {
                    return false;
                };
                let members = first.members;
                worker.check(|checker| checker.release_warp(lanes.start, stops, members));
                self.release(worker, &lanes, |stop| awaits_warp(stop) && stop.members == members);
            }
        }
        true
    }

    /// Runs the lanes that need not wait for the whole warp, and returns whether there were any.
    fn release_groups(&mut self, worker: &Worker<'_>, lanes: &Range<usize>, spins: bool) -> bool {
        let mut released = 0;
        for lane in 0..lanes.len() {
            let stops = &self.stops[lanes.clone()];
            let Some(Stop { meeting, members, .. }) = stops[lane] else { continue };
            let is_same = |other: &Stop| (other.meeting, other.members) == (meeting, members);
            if members != WHOLE_WARP
                && members & released == 0
                && each_lane(members).all(|member| stops[member].as_ref().is_none_or(is_same))
            {
                worker.check(|checker| checker.release_warp(lanes.start, stops, members));
                self.release(worker, lanes, is_same);
                released |= members;
            }
        }

        // Active lanes wait for those that are further behind, unless those may be waiting for them.
        let asking = self.stops[lanes.clone()].iter().flatten();
        let orders = asking.filter(|stop| stop.meeting == Meeting::Active).map(|stop| stop.value);
        let mut orders = SmallVec::<[u32; MAX_LANES]>::from_iter(orders);
        orders.sort_unstable();
        orders.dedup();
        let overtaken = &mut self.overtaken[lanes.start / MIN_LANES];
        let keeps_some = orders.len() > usize::from(released == 0);
        *overtaken = if keeps_some { *overtaken + 1 } else { 0 };
        self.has_spun |= *overtaken == PATIENCE[0];
        if !spins && !overtaken.is_multiple_of(PATIENCE[usize::from(self.has_spun)]) {
            orders.truncate(usize::from(released == 0));
        }
        for &order in &orders {
            worker.note_progress();
            self.release(worker, lanes, |it| (it.meeting, it.value) == (Meeting::Active, order));
        }
        released != 0 || !orders.is_empty()
    }

    /// Runs the lanes of one meeting, each of which can see what the others brought.
    #[inline]
    fn release(
        &mut self,
        worker: &Worker<'_>,
        lanes: &Range<usize>,
        meets: impl Fn(&Stop) -> bool,
    ) {
        let (mut present, mut votes) = (0, 0);
        for (lane, stop) in self.stops[lanes.clone()].iter().enumerate() {
            let value = stop.filter(&meets).map(|stop| stop.value);
            worker.exchanged[lane].set(value.unwrap_or(0));
            present |= u64::from(value.is_some()) << lane;
            votes |= u64::from(value.is_some_and(|value| value != 0)) << lane;
        }
        worker.present.set(present);
        worker.votes.set(votes);
        self.resume_where(worker, lanes.clone(), meets);
    }

    #[inline]
    fn resume_where(
        &mut self,
        worker: &Worker<'_>,
        threads: Range<usize>,
        is_released: impl Fn(&Stop) -> bool,
    ) {
        for (place, stop) in self.fibers[threads.clone()].iter_mut().zip(&mut self.stops[threads]) {
            if let Some(fiber) = place
                && stop.as_ref().is_some_and(&is_released)
            {
                *stop = fiber.resume(()).as_yield();
                if let Some(stop) = stop {
                    if stop.meeting.is_within_warp() {
                        self.has_warp_work = true;
                        self.has_groups |= stop.is_of_group();
                    }
                } else if let Some(fiber) = place.take() {
                    worker.retire(fiber);
                    self.count -= 1;
                }
            }
        }
    }
}

/// The numbers of the bits that are set.
pub fn each_lane(mut mask: u64) -> impl Iterator<Item = usize> + Clone {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lane
    })
}
