//! Decides which of a block's waiting threads run next.
//!
//! Whatever the threads wait at, some of them are released, so no barrier or shuffle can hang.

use corosensei::Coroutine;

use super::block::Worker;
use super::stacks::FiberStack;

/// The lanes of the widest warp.
pub const MAX_LANES: usize = 64;

pub type Fiber = Coroutine<(), Stop, (), FiberStack>;

/// What a thread waits at.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Meeting {
    Barrier,
    WarpBarrier,
    Shuffle,
    Ballot,
}

/// Why a thread gave up its core.
#[derive(Clone, Copy)]
pub struct Stop {
    pub meeting: Meeting,
    /// What it brings to a shuffle or a ballot.
    pub value: u32,
}

/// For each thread of a block, its fiber and its stop, unless it has ended.
pub struct Waiting {
    fibers: Vec<Option<Fiber>>,
    stops: Vec<Option<Stop>>,
    count: usize,
}

impl Waiting {
    pub const fn new() -> Self {
        Self { fibers: Vec::new(), stops: Vec::new(), count: 0 }
    }

    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    pub fn add(&mut self, worker: &Worker<'_>, thread: usize, fiber: Fiber, stop: Stop) {
        self.fibers.resize_with(worker.threads, || None);
        self.stops.resize(worker.threads, None);
        (self.fibers[thread], self.stops[thread]) = (Some(fiber), Some(stop));
        self.count += 1;
    }

    /// Runs the threads to their ends. As on a GPU, one that has ended counts as having arrived.
    pub fn finish(&mut self, worker: &Worker<'_>) {
        let warp_size = worker.running.warp_size;
        while !self.is_empty() {
            for first in (0..worker.threads).step_by(warp_size) {
                while self.release_warp(worker, first, worker.threads.min(first + warp_size)) {}
            }
            (0..worker.threads).for_each(|thread| self.resume(worker, thread));
        }
    }

    /// Releases the lanes that wait for their warp, and returns whether there were any.
    fn release_warp(&mut self, worker: &Worker<'_>, first: usize, end: usize) -> bool {
        let waits_for_warp = |stop: &Stop| stop.meeting != Meeting::Barrier;
        if !self.stops[first..end].iter().flatten().any(waits_for_warp) {
            return false;
        }
        let mut votes = 0;
        for (lane, stop) in self.stops[first..end].iter().enumerate() {
            let value = stop.filter(waits_for_warp).map_or(0, |stop| stop.value);
            worker.exchanged[lane].set(value);
            votes |= u64::from(value != 0) << lane;
        }
        worker.votes.set(votes);
        for thread in first..end {
            if self.stops[thread].as_ref().is_some_and(waits_for_warp) {
                self.resume(worker, thread);
            }
        }
        true
    }

    #[inline]
    fn resume(&mut self, worker: &Worker<'_>, thread: usize) {
        let Some(fiber) = &mut self.fibers[thread] else { return };
        self.stops[thread] = fiber.resume(()).as_yield();
        if let Some(ended) = self.fibers[thread].take_if(|fiber| fiber.done()) {
            worker.retire(ended);
            self.count -= 1;
        }
    }
}
