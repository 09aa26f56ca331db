//! Orders the operations of different streams that touch the same memory.
//!
//! Each stream counts its operations, and keeps a vector clock of what it comes after. Work that
//! stays on one stream costs no event. A stream that needs another's result waits for the earliest
//! checkpoint after it, and memory that has just changed streams gets a checkpoint after each
//! use, so that the stages of a pipeline overlap.

use std::collections::VecDeque;

use smallvec::SmallVec;

use super::api::EVENT_DISABLE_TIMING;
use super::context::{Context, call};
use super::foreign::{Needs, Proxy};
use super::history::{History, Use};
use super::mailbox::DeviceMailbox;
use super::stacks::StackReservation;
use crate::Result;
use crate::backend::library::Handle;
use crate::backend::{Access, DEFAULT_STREAM, Placement, StreamId};

const MAX_CHECKPOINTS: usize = 32;

/// For each stream, a number of its operations.
pub type Clock = SmallVec<[u64; 16]>;

/// The driver's stream for an operation, and the mailbox for a kernel there.
#[derive(Clone, Copy, Default)]
pub struct Route {
    pub handle: Handle,
    pub mailbox: DeviceMailbox,
}

#[derive(Default)]
pub struct StreamState {
    pub own: Route,
    /// `Some` if it stands for other libraries' streams.
    pub proxy: Option<Proxy>,
    pub is_open: bool,
    /// What the stream's next operation comes after, its own operations included.
    pub clock: Clock,
    /// The part of the clock whose results the stream has used. Its waits report those faults only.
    pub sources: Clock,
    /// The operations that are known to be done, with no fault left in them or in their sources.
    pub settled: u64,
    /// The latest operation that can use the mailbox.
    pub last_launch: u64,
    checkpoints: VecDeque<Checkpoint>,
}

/// An event in a stream, and the stream's clock there. Reuse only moves the event later.
#[derive(Clone)]
pub struct Checkpoint {
    pub event: Handle,
    pub clock: Clock,
}

pub struct Timeline {
    pub streams: Vec<StreamState>,
    pub stack: StackReservation,
    pub histories: Vec<History>,
    unused_ids: Vec<usize>,
}

impl Timeline {
    pub fn new(stack: StackReservation) -> Self {
        Self { streams: Vec::new(), stack, histories: Vec::new(), unused_ids: Vec::new() }
    }

    pub fn add_stream(&mut self, own: Route) -> StreamId {
        self.streams.push(StreamState { own, is_open: true, ..Default::default() });
        let count = self.streams.len();
        for stream in &mut self.streams {
            stream.clock.resize(count, 0);
            stream.sources.resize(count, 0);
        }
        count - 1
    }

    pub fn add_allocation(&mut self, placement: Placement) -> usize {
        let id = self.unused_ids.pop().unwrap_or_else(|| {
            self.histories.push(History::new(placement));
            self.histories.len() - 1
        });
        self.histories[id].placement = placement;
        id
    }

    pub fn remove_allocation(&mut self, id: usize) {
        self.histories[id].clear();
        self.unused_ids.push(id);
    }

    /// The uses that conflict with `access` and may still be running.
    pub fn pending(&self, access: Access) -> impl DoubleEndedIterator<Item = Use> {
        let conflicts = self.histories[access.allocation].conflicts(access);
        conflicts.filter(|earlier| earlier.tick > self.streams[earlier.stream].settled)
    }

    /// The stream on which `access` ties the fewest streams together.
    pub fn nearest_stream(&self, access: Access) -> StreamId {
        self.pending(access).next_back().map_or(DEFAULT_STREAM, |latest| latest.stream)
    }

    /// Calls `enqueue` to give `stream` an operation, after those that conflict with `accesses`.
    #[inline]
    pub fn submit<R>(
        &mut self,
        context: &Context,
        stream: StreamId,
        accesses: &[Access],
        enqueue: impl FnOnce(Route) -> Result<R>,
    ) -> Result<R> {
        self.submit_needing(context, (stream, Needs::default()), accesses, enqueue)
    }

    /// Like [`submit`](Self::submit), for kernels.
    #[inline]
    pub fn launch(
        &mut self,
        context: &Context,
        (stream, needs): (StreamId, Needs),
        accesses: &[Access],
        enqueue: impl FnOnce(Route) -> Result<()>,
    ) -> Result<()> {
        self.check_capture(stream, needs)?;
        if needs.stack_bytes > 0 {
            self.stack.raise(context, needs.stack_bytes)?;
        }
        let launched = self.submit_needing(context, (stream, needs), accesses, enqueue);
        self.streams[stream].last_launch = self.streams[stream].clock[stream];
        launched
    }

    /// Like [`submit`](Self::submit), for work that no caller sent to `stream`, so that it may not
    /// go to a foreign one.
    pub fn submit_own<R>(
        &mut self,
        context: &Context,
        stream: StreamId,
        access: Access,
        enqueue: impl FnOnce(Handle) -> Result<R>,
    ) -> Result<R> {
        self.order_all(context, stream, &[access])?;
        if self.pending(access).any(|earlier| earlier.stream == stream) {
            self.streams[stream].follow(context)?;
        }
        self.streams[stream].note_own_work();
        let awaited = self.count(stream, &[access]);
        let result = enqueue(self.streams[stream].own.handle)?;
        awaited.map(|tick| self.checkpoint(context, stream, tick)).transpose()?;
        Ok(result)
    }

    #[inline]
    fn submit_needing<R>(
        &mut self,
        context: &Context,
        (stream, needs): (StreamId, Needs),
        accesses: &[Access],
        enqueue: impl FnOnce(Route) -> Result<R>,
    ) -> Result<R> {
        self.order_all(context, stream, accesses)?;
        let route = self.route(context, stream, accesses, needs)?;
        let awaited = self.count(stream, accesses);
        let result = enqueue(route);
        self.streams[stream].note_submitted(context)?;
        if let Some(tick) = awaited.filter(|_| result.is_ok()) {
            self.checkpoint(context, stream, tick)?;
        }
        result
    }

    #[inline]
    fn order_all(
        &mut self,
        context: &Context,
        stream: StreamId,
        accesses: &[Access],
    ) -> Result<()> {
        for access in accesses {
            let may_be_running = |other: &Use| {
                other.stream != stream && other.tick > self.streams[other.stream].settled
            };
            if self.histories[access.allocation].uses().iter().any(may_be_running) {
                self.order(context, stream, *access)?;
            }
        }
        Ok(())
    }

    /// Counts an operation. Returns its number if another stream may well need it.
    #[inline]
    fn count(&mut self, stream: StreamId, accesses: &[Access]) -> Option<u64> {
        let state = &mut self.streams[stream];
        let tick = state.clock[stream] + 1;
        state.clock[stream] = tick;
        let mut is_awaited = false;
        for &access in accesses {
            is_awaited |= self.histories[access.allocation].add(Use { access, stream, tick });
        }
        (is_awaited && !state.is_captured()).then_some(tick)
    }

    fn order(&mut self, context: &Context, stream: StreamId, access: Access) -> Result<()> {
        let is_new_source = |timeline: &Self, other: &Use| {
            other.access.writes
                && other.stream != stream
                && other.tick > timeline.streams[stream].sources[other.stream]
        };
        while access.is_buffer
            && let Some(source) = { self.pending(access).rfind(|other| is_new_source(self, other)) }
        {
            self.inherit_faults(stream, source.stream, source.tick);
        }
        loop {
            let clock = &self.streams[stream].clock;
            let unordered = self.pending(access).rfind(|other| other.tick > clock[other.stream]);
            let Some(other) = unordered else { return Ok(()) };
            self.histories[access.allocation].note_handover();
            let checkpoint = self.checkpoint(context, other.stream, other.tick)?;
            self.wait_event(context, stream, checkpoint.event, &checkpoint.clock)?;
        }
    }

    /// Notes that `stream` is done up to `tick`, unless it or a source may have mail to look at.
    pub fn settle_if_quiet(&mut self, stream: StreamId, tick: u64) {
        let is_quiet = self.streams.iter().enumerate().all(|(other, state)| {
            let used = if other == stream { tick } else { self.streams[stream].sources[other] };
            used.min(state.last_launch) <= state.settled
        });
        if is_quiet {
            self.streams[stream].settled = tick.max(self.streams[stream].settled);
        }
    }

    /// Notes that `stream` uses the results of `source` up to its operation `tick`.
    pub fn inherit_faults(&mut self, stream: StreamId, source: StreamId, tick: u64) {
        let mut theirs = self.streams[source].sources.clone();
        theirs[source] = tick;
        advance(&mut self.streams[stream].sources, &theirs);
    }

    /// Puts `stream`'s later work after `event`, which was recorded at `clock`.
    pub fn wait_event(
        &mut self,
        context: &Context,
        stream: StreamId,
        event: Handle,
        clock: &[u64],
    ) -> Result<()> {
        let state = &mut self.streams[stream];
        // SAFETY: both are live.
        unsafe { call!(context, stream_wait_event(state.own.handle, event, 0))? };
        state.note_own_work();
        advance(&mut state.clock, clock);
        Ok(())
    }

    /// The earliest checkpoint after the operation `tick` of `stream`.
    pub fn checkpoint(
        &mut self,
        context: &Context,
        stream: StreamId,
        tick: u64,
    ) -> Result<Checkpoint> {
        let state = &mut self.streams[stream];
        if let Some(found) = state.checkpoints.iter().find(|point| point.clock[stream] >= tick) {
            return Ok(found.clone());
        }
        let handle = state.follow(context)?;
        let StreamState { clock, checkpoints, .. } = state;
        let event = if checkpoints.len() < MAX_CHECKPOINTS {
            context.create_event(EVENT_DISABLE_TIMING)?
        } else {
            checkpoints.pop_front().expect("the list is full").event
        };
        context.record(event, handle)?;
        let checkpoint = Checkpoint { event, clock: clock.clone() };
        checkpoints.push_back(checkpoint.clone());
        Ok(checkpoint)
    }

    /// Frees what the streams hold, once their work is done.
    pub fn release(&mut self, context: &Context) {
        let _ = self.stack.release(context);
        for stream in self.streams.drain(..) {
            stream.own.mailbox.free(context);
            let checkpoints = stream.checkpoints.iter().map(|point| point.event);
            for event in checkpoints.chain(stream.proxy.map(|proxy| proxy.event)) {
                // SAFETY: the event is not used again.
                let _ = unsafe { call!(context, event_destroy(event)) };
            }
        }
    }
}

fn advance(clock: &mut [u64], to: &[u64]) {
    for (own, &theirs) in clock.iter_mut().zip(to) {
        *own = theirs.max(*own);
    }
}
