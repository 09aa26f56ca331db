//! The barrier among the blocks of a cooperative launch or of a cluster, each of which has a host thread.
//!
//! Under the checker they take turns from one barrier to the next, and pass one checker along.

use std::mem;

use parking_lot::{Condvar, Mutex, MutexGuard};

use super::checker::Checker;
use super::running::Running;
use super::schedule::Stop;
use super::shared::ClusterMemory;
use super::worker::Worker;

/// Half of the process's stacks.
const MAX_THREADS: usize = 8192;

const MAX_BLOCKS: usize = 128;

/// The most blocks of `threads` that a launch can have.
pub fn most_blocks(threads: usize) -> usize {
    MAX_BLOCKS.min(MAX_THREADS / threads)
}

pub struct Cooperation<'a> {
    running: &'a Running<'a>,
    pub memory: Option<ClusterMemory>,
    state: Mutex<State<'a>>,
    /// One for each block, so that a turn wakes only the next.
    changes: Vec<Condvar>,
}

struct State<'a> {
    /// The barriers that the grid has passed.
    passed: usize,
    /// For each block at the next one, where it waits, unless it has ended.
    arrivals: Vec<Option<Stop>>,
    has_ended: bool,
    /// The launch's checker, between two turns.
    checker: Option<Checker<'a>>,
}

impl<'a> Cooperation<'a> {
    /// For so many `blocks` at a time.
    pub fn new(running: &'a Running<'a>, blocks: usize) -> Self {
        let checker = running.options.is_checked().then(|| Checker::new(running));
        let state = State { passed: 0, arrivals: Vec::new(), has_ended: false, checker };
        let changes = (0..blocks).map(|_| Condvar::new()).collect();
        let memory = (running.cluster() > 1).then(ClusterMemory::default);
        Self { running, memory, state: Mutex::new(state), changes }
    }

    /// Gets ready for the next blocks.
    pub fn reset(&self) {
        let mut state = self.state.lock();
        (state.passed, state.has_ended) = (0, false);
        if let Some(memory) = &self.memory {
            memory.reset(self.changes.len());
            state.checker.iter_mut().for_each(Checker::begin_cluster);
        }
    }

    /// Waits until the block of `rank` may start.
    pub fn start(&self, worker: &Worker<'a>, rank: usize) {
        self.await_turn(&mut self.state.lock(), worker, rank, 0);
    }

    /// Waits for the other blocks, and returns whether any will go on. One that has ended gives no `stop`.
    pub fn meet(&self, worker: &Worker<'a>, rank: usize, stop: Option<Stop>) -> bool {
        let mut state = self.state.lock();
        let passed = state.passed + 1;
        state.arrivals.push(stop);
        worker.check(|checker| {
            checker.arrive_at_cluster();
            Ok(())
        });
        if state.arrivals.len() == self.changes.len() {
            worker.check(|checker| {
                checker.release_blocks(rank - rank % self.changes.len(), &state.arrivals)
            });
            state.has_ended = state.arrivals.iter().all(Option::is_none);
            state.arrivals.clear();
            state.passed = passed;
            self.changes.iter().for_each(|block| _ = block.notify_one());
        } else if worker.checker.is_some() {
            self.changes[state.arrivals.len()].notify_one();
        }
        trade_checkers(&mut state, worker);
        self.await_turn(&mut state, worker, rank, passed);
        !state.has_ended && !self.running.has_failed()
    }

    /// Has each block that waits see that the launch has failed.
    pub fn wake(&self) {
        let _no_block_looks = self.state.lock();
        self.changes.iter().for_each(|block| _ = block.notify_one());
    }

    fn await_turn(
        &self,
        state: &mut MutexGuard<'_, State<'a>>,
        worker: &Worker<'a>,
        rank: usize,
        passed: usize,
    ) {
        let rank = rank % self.changes.len();
        let is_over = |state: &State<'a>| state.has_ended || self.running.has_failed();
        self.changes[rank].wait_while(state, |state| {
            let is_early = worker.checker.is_some() && state.arrivals.len() != rank;
            (state.passed < passed || is_early) && !is_over(state)
        });
        if !is_over(state) {
            trade_checkers(state, worker);
        }
    }
}

/// Between its turns a worker has a blank checker.
fn trade_checkers<'a>(state: &mut State<'a>, worker: &Worker<'a>) {
    if let (Some(theirs), Some(own)) = (&mut state.checker, &worker.checker) {
        mem::swap(theirs, &mut own.borrow_mut());
    }
}
