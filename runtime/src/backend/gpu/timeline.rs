//! Orders the operations of different lanes that touch the same memory.
//!
//! Each lane counts its operations, and keeps a vector clock of what it comes after. Work that
//! stays on one lane costs no event. When a lane needs another's result, it waits for the earliest
//! checkpoint after that result, and memory that has just changed lanes gets a checkpoint after
//! each use, so that the stages of a pipeline overlap.

use std::collections::VecDeque;

use smallvec::SmallVec;

use super::api::EVENT_DISABLE_TIMING;
use super::context::{Driver, call};
use super::history::{Ledger, Use};
use super::mailbox::DeviceMailbox;
use super::stacks::Claim;
use crate::Result;
use crate::backend::library::Handle;
use crate::backend::{Access, Lane, MAIN_LANE};

const MAX_CHECKPOINTS: usize = 32;

/// For each lane, a number of its operations.
pub type Clock = SmallVec<[u64; 16]>;

pub struct LaneState {
    pub stream: Handle,
    pub mailbox: DeviceMailbox,
    pub is_open: bool,
    /// What the lane's next operation comes after, its own operations included.
    pub clock: Clock,
    /// The part of the clock whose results the lane has used. Its waits report those faults only.
    pub sources: Clock,
    /// The operations that are known to be done, with no fault left in them or in their sources.
    pub settled: u64,
    /// The latest operation that can use the mailbox.
    pub last_launch: u64,
    checkpoints: VecDeque<Checkpoint>,
}

/// An event in a lane, and the lane's clock there. Reuse only moves the event later.
#[derive(Clone)]
pub struct Checkpoint {
    pub event: Handle,
    pub clock: Clock,
}

pub struct Timeline {
    pub lanes: Vec<LaneState>,
    pub stack: Claim,
    ledgers: Vec<Ledger>,
    unused_ledgers: Vec<usize>,
}

impl Timeline {
    pub fn new(stack: Claim) -> Self {
        Self { lanes: Vec::new(), stack, ledgers: Vec::new(), unused_ledgers: Vec::new() }
    }

    pub fn add_lane(&mut self, stream: Handle, mailbox: DeviceMailbox) -> Lane {
        let (clock, sources, checkpoints) = Default::default();
        let (settled, last_launch, is_open) = (0, 0, true);
        self.lanes.push(LaneState {
            stream,
            mailbox,
            is_open,
            clock,
            sources,
            settled,
            last_launch,
            checkpoints,
        });
        let count = self.lanes.len();
        for lane in &mut self.lanes {
            lane.clock.resize(count, 0);
            lane.sources.resize(count, 0);
        }
        count - 1
    }

    pub fn open_ledger(&mut self) -> usize {
        self.unused_ledgers.pop().unwrap_or_else(|| {
            self.ledgers.push(Ledger::new());
            self.ledgers.len() - 1
        })
    }

    pub fn close_ledger(&mut self, ledger: usize) {
        self.ledgers[ledger].clear();
        self.unused_ledgers.push(ledger);
    }

    /// The uses that conflict with `access` and may still be running.
    pub fn pending(&self, access: Access) -> impl DoubleEndedIterator<Item = Use> {
        let conflicts = self.ledgers[access.ledger].conflicts(access);
        conflicts.filter(|earlier| earlier.tick > self.lanes[earlier.lane].settled)
    }

    /// The lane on which `access` ties the fewest lanes together.
    pub fn nearest_lane(&self, access: Access) -> Lane {
        self.pending(access).next_back().map_or(MAIN_LANE, |latest| latest.lane)
    }

    /// Calls `enqueue` to give `lane` an operation, after those that conflict with `accesses`.
    #[inline]
    pub fn submit<R>(
        &mut self,
        driver: &Driver,
        lane: Lane,
        accesses: &[Access],
        enqueue: impl FnOnce(&mut LaneState) -> Result<R>,
    ) -> Result<R> {
        for access in accesses {
            let may_be_running =
                |other: &Use| other.lane != lane && other.tick > self.lanes[other.lane].settled;
            if self.ledgers[access.ledger].uses().iter().any(may_be_running) {
                self.order(driver, lane, *access)?;
            }
        }
        let state = &mut self.lanes[lane];
        let tick = state.clock[lane] + 1;
        state.clock[lane] = tick;
        let mut is_awaited = false;
        for &access in accesses {
            is_awaited |= self.ledgers[access.ledger].add(Use { access, lane, tick });
        }
        let result = enqueue(state)?;
        if is_awaited {
            self.checkpoint(driver, lane, tick)?;
        }
        Ok(result)
    }

    /// Like [`submit`](Self::submit), for kernels that need a limit of `stack_bytes`.
    #[inline]
    pub fn launch(
        &mut self,
        driver: &Driver,
        (lane, stack_bytes): (Lane, usize),
        accesses: &[Access],
        enqueue: impl FnOnce(&LaneState) -> Result<()>,
    ) -> Result<()> {
        if stack_bytes > 0 {
            self.stack.raise(driver, stack_bytes)?;
        }
        self.submit(driver, lane, accesses, |state| {
            state.last_launch = state.clock[lane];
            enqueue(state)
        })
    }

    fn order(&mut self, driver: &Driver, lane: Lane, access: Access) -> Result<()> {
        let is_new_source = |timeline: &Self, other: &Use| {
            other.access.writes
                && other.lane != lane
                && other.tick > timeline.lanes[lane].sources[other.lane]
        };
        while access.is_buffer
            && let Some(source) = { self.pending(access).rfind(|other| is_new_source(self, other)) }
        {
            self.inherit_faults(lane, source.lane, source.tick);
        }
        loop {
            let clock = &self.lanes[lane].clock;
            let unordered = self.pending(access).rfind(|other| other.tick > clock[other.lane]);
            let Some(other) = unordered else { return Ok(()) };
            self.ledgers[access.ledger].note_handover();
            let checkpoint = self.checkpoint(driver, other.lane, other.tick)?;
            self.follow(driver, lane, checkpoint.event, &checkpoint.clock)?;
        }
    }

    /// Notes that `lane` is done up to `tick`, unless it or a source may have mail to look at.
    pub fn settle_if_quiet(&mut self, lane: Lane, tick: u64) {
        let is_quiet = self.lanes.iter().enumerate().all(|(other, state)| {
            let used = if other == lane { tick } else { self.lanes[lane].sources[other] };
            used.min(state.last_launch) <= state.settled
        });
        if is_quiet {
            self.lanes[lane].settled = tick.max(self.lanes[lane].settled);
        }
    }

    /// Notes that `lane` uses the results of `source` up to its operation `tick`.
    pub fn inherit_faults(&mut self, lane: Lane, source: Lane, tick: u64) {
        let mut theirs = self.lanes[source].sources.clone();
        theirs[source] = tick;
        advance(&mut self.lanes[lane].sources, &theirs);
    }

    /// Puts `lane`'s later work after `event`, which was recorded at `clock`.
    pub fn follow(
        &mut self,
        driver: &Driver,
        lane: Lane,
        event: Handle,
        clock: &[u64],
    ) -> Result<()> {
        let state = &mut self.lanes[lane];
        driver.wait_on_stream(state.stream, event)?;
        advance(&mut state.clock, clock);
        Ok(())
    }

    /// The earliest checkpoint after the operation `tick` of `lane`.
    pub fn checkpoint(&mut self, driver: &Driver, lane: Lane, tick: u64) -> Result<Checkpoint> {
        let LaneState { stream, clock, checkpoints, .. } = &mut self.lanes[lane];
        if let Some(found) = checkpoints.iter().find(|point| point.clock[lane] >= tick) {
            return Ok(found.clone());
        }
        let event = if checkpoints.len() < MAX_CHECKPOINTS {
            driver.create_event(EVENT_DISABLE_TIMING)?
        } else {
            checkpoints.pop_front().expect("the list is full").event
        };
        driver.record(event, *stream)?;
        let checkpoint = Checkpoint { event, clock: clock.clone() };
        checkpoints.push_back(checkpoint.clone());
        Ok(checkpoint)
    }

    /// Frees what the lanes hold, once their work is done.
    pub fn release(&mut self, driver: &Driver) {
        let _ = self.stack.release(driver);
        for lane in self.lanes.drain(..) {
            lane.mailbox.free(driver);
            for checkpoint in lane.checkpoints {
                // SAFETY: the event is not used again.
                let _ = unsafe { call!(driver, event_destroy(checkpoint.event)) };
            }
        }
    }
}

fn advance(clock: &mut [u64], to: &[u64]) {
    for (own, &theirs) in clock.iter_mut().zip(to) {
        *own = theirs.max(*own);
    }
}
