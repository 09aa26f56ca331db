//! Decides which of a block's waiting threads run next.
//!
//! Whatever the threads wait at, some of them are released, so no barrier or shuffle can hang.

use std::ops::Range;

use corosensei::Coroutine;
use kernite_abi::Caller;

use super::stacks::FiberStack;
use super::worker::Worker;

/// The lanes of the widest warp.
pub const MAX_LANES: usize = 64;

/// The meetings that a warp may hold before the next has its turn, in case it spins on that one.
const MEETINGS_PER_TURN: usize = 64;

pub type Fiber = Coroutine<(), Stop, (), FiberStack>;

/// What a thread waits at.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Meeting {
    Barrier,
    WarpBarrier,
    Shuffle,
    Ballot,
    /// Nothing: it may be spinning, and lets the others run.
    Pause,
}

/// Why a thread gave up its core.
#[derive(Clone, Copy)]
pub struct Stop {
    pub meeting: Meeting,
    /// What it brings to a shuffle or a ballot.
    pub value: u32,
    pub at: Caller,
}

/// For each thread of a block, its fiber and its stop, unless it has ended.
#[derive(Default)]
pub struct Waiting {
    fibers: Vec<Option<Fiber>>,
    stops: Vec<Option<Stop>>,
    count: usize,
    /// Whether a thread may be waiting at something other than a barrier.
    has_warp_work: bool,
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
        self.has_warp_work |= stop.meeting != Meeting::Barrier;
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
                self.resume_where(worker, 0..worker.threads, |_| true);
            }
        }
    }

    /// Runs a warp for a while. Returns false if its lanes have all reached a barrier or ended.
    fn take_turn(&mut self, worker: &Worker<'_>, lanes: Range<usize>) -> bool {
        let is_paused = |stop: &Stop| stop.meeting == Meeting::Pause;
        let awaits_warp = |stop: &Stop| stop.meeting != Meeting::Barrier;
        for _ in 0..MEETINGS_PER_TURN {
            let stops = &self.stops[lanes.clone()];
            if stops.iter().flatten().any(is_paused) {
                self.resume_where(worker, lanes, is_paused);
                return true;
            } else if !stops.iter().flatten().any(awaits_warp) {
                return false;
            }
            worker.check(|checker| checker.release_warp(lanes.start, stops));
            let mut votes = 0;
            for (lane, stop) in stops.iter().enumerate() {
                let value = stop.map_or(0, |stop| stop.value);
                worker.exchanged[lane].set(value);
                votes |= u64::from(value != 0) << lane;
            }
            worker.votes.set(votes);
            self.resume_where(worker, lanes.clone(), awaits_warp);
        }
        true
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
                    self.has_warp_work |= stop.meeting != Meeting::Barrier;
                } else if let Some(fiber) = place.take() {
                    worker.retire(fiber);
                    self.count -= 1;
                }
            }
        }
    }
}
