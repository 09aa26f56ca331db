//! A GPU's streams and events, and the host's waits for them.

use std::time::{Duration, Instant};

use super::Gpu;
use super::api::ERROR_NOT_READY;
use super::context::call;
use super::mailbox::DeviceMailbox;
use super::stacks::Release;
use super::timeline::{Checkpoint, Clock};
use crate::Result;
use crate::backend::library::Handle;
use crate::backend::{Access, RawEvent, StreamId, Streams, Work};

impl Gpu {
    /// Waits for the work that conflicts with `access`. Returns each stream and its clock there.
    pub(super) fn finish_conflicts(&self, access: Access) -> Result<Vec<(StreamId, Clock)>> {
        let mut timeline = self.timeline.lock();
        let uses: Vec<_> = timeline.pending(access).collect();
        let after = uses.iter().map(|it| timeline.checkpoint(&self.context, it.stream, it.tick));
        let checkpoints: Vec<Checkpoint> = after.collect::<Result<_>>()?;
        drop(timeline);
        checkpoints.iter().try_for_each(|point| self.context.wait_on_host(point.event))?;
        Ok(uses.iter().zip(checkpoints).map(|(it, point)| (it.stream, point.clock)).collect())
    }

    /// The waiting happens without the lock, so that other threads can launch.
    fn wait_for_stream(&self, stream: StreamId) -> Result<()> {
        let (handle, clock) = {
            let state = &self.timeline.lock().streams[stream];
            (state.handle, state.clock.clone())
        };
        self.context.synchronize(handle)?;
        self.settle(stream, &clock)
    }

    /// Looks for mail from `waiter` and its sources, up to `clock`, which is done.
    fn settle(&self, waiter: StreamId, clock: &[u64]) -> Result<()> {
        let mut timeline = self.timeline.lock();
        for (stream, &tick) in clock.iter().enumerate() {
            let tick = if stream == waiter {
                tick
            } else {
                tick.min(timeline.streams[waiter].sources[stream])
            };
            let state = &timeline.streams[stream];
            if state.settled < tick.min(state.last_launch) {
                // The stream may have later work, which a copy on that stream would wait for.
                let mailbox = state.mailbox;
                drop(timeline);
                let has_mail = mailbox.has_mail(&self.context, self.spare_stream)?;
                timeline = self.timeline.lock();
                if has_mail {
                    // The later work is not settled by this: its sources have not been looked at.
                    let handle = timeline.streams[stream].handle;
                    self.context.synchronize(handle)?;
                    mailbox.collect(&self.context, handle, &self.senders.lock())?;
                }
            }
            let settled = &mut timeline.streams[stream].settled;
            *settled = tick.max(*settled);
        }
        Ok(())
    }
}

impl Streams for Gpu {
    fn create_stream(&self) -> Result<StreamId> {
        let mut timeline = self.timeline.lock();
        if let Some(stream) = timeline.streams.iter().position(|stream| !stream.is_open) {
            timeline.streams[stream].is_open = true;
            return Ok(stream);
        }
        let mailbox = DeviceMailbox::new(&self.context, self.spare_stream)?;
        let created = self.context.current().and_then(|it| it.create_stream());
        let handle = created.inspect_err(|_| mailbox.free(&self.context))?;
        Ok(timeline.add_stream(handle, mailbox))
    }

    fn destroy_stream(&self, stream: StreamId) {
        self.timeline.lock().streams[stream].is_open = false;
    }

    fn handle(&self, stream: StreamId) -> Handle {
        self.timeline.lock().streams[stream].handle
    }

    fn synchronize(&self, stream: StreamId) -> Result<()> {
        self.context.synchronize(self.handle(stream))
    }

    fn note_external(&self, stream: StreamId, accesses: &[Access]) -> Result<()> {
        self.timeline.lock().submit(&self.context, stream, accesses, |_| Ok(()))
    }

    fn wait(&self, work: Work<'_>) -> Result<()> {
        let waited = match work {
            Work::All => {
                let streams = self.timeline.lock().streams.len();
                // A fault on one stream must not leave the others running.
                (1..streams).try_for_each(|stream| self.synchronize(stream))?;
                (0..streams).try_for_each(|stream| self.wait_for_stream(stream))
            }
            Work::Stream(stream) => self.wait_for_stream(stream),
            Work::Before(event) => {
                self.context.wait_on_host(event.handle)?;
                self.settle(event.stream, &event.clock)
            }
            Work::Touching(access) => self
                .finish_conflicts(access)?
                .iter()
                .try_for_each(|(stream, clock)| self.settle(*stream, clock)),
        };
        waited.and(self.release_stack(Release::Rare).map(drop))
    }

    fn record_event(&self, stream: StreamId, after_all: bool) -> Result<RawEvent> {
        let mut timeline = self.timeline.lock();
        for other in (0..timeline.streams.len()).filter(|&other| after_all && other != stream) {
            let state = &timeline.streams[other];
            let tick = state.clock[other];
            if tick > state.settled {
                let checkpoint = timeline.checkpoint(&self.context, other, tick)?;
                timeline.wait_event(&self.context, stream, checkpoint.event, &checkpoint.clock)?;
            }
        }
        let state = &timeline.streams[stream];
        let event = self.context.create_event(0)?;
        let recorded =
            RawEvent { handle: event, stream, clock: state.clock.to_vec(), made: Instant::now() };
        // SAFETY: the event is dropped with the error.
        let destroy = |_: &_| drop(unsafe { self.destroy_event(&recorded) });
        self.context.record(event, state.handle).inspect_err(destroy)?;
        Ok(recorded)
    }

    fn wait_event(&self, stream: StreamId, event: &RawEvent) -> Result<()> {
        let mut timeline = self.timeline.lock();
        timeline.inherit_faults(stream, event.stream, event.clock[event.stream]);
        timeline.wait_event(&self.context, stream, event.handle, &event.clock)
    }

    fn query_event(&self, event: &RawEvent) -> Result<bool> {
        let (vendor, query) = (self.context.current()?, &self.context.api.event_query);
        // SAFETY: the event is live.
        match unsafe { (query.function)(event.handle) } {
            0 => Ok(true),
            ERROR_NOT_READY => Ok(false),
            status => Err(vendor.error(query.name, status)),
        }
    }

    fn elapsed_time(&self, start: &RawEvent, end: &RawEvent) -> Result<Duration> {
        let mut milliseconds = 0.0;
        // SAFETY: both events are live, and the pointer is valid.
        unsafe { call!(self.context, event_elapsed(&mut milliseconds, start.handle, end.handle))? };
        Ok(Duration::try_from_secs_f64(f64::from(milliseconds) / 1e3).unwrap_or_default())
    }

    unsafe fn destroy_event(&self, event: &RawEvent) -> Result<()> {
        // SAFETY: the event is not used again.
        unsafe { call!(self.context, event_destroy(event.handle)) }
    }
}
