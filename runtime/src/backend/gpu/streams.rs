//! A GPU's streams and events, and the host's waits for them.

use std::time::{Duration, Instant};

use super::Gpu;
use super::context::call;
use super::mailbox::DeviceMailbox;
use super::stacks::Release;
use super::timeline::{Checkpoint, Clock, Route, Timeline};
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
            let state = &mut self.timeline.lock().streams[stream];
            (state.follow(&self.context)?, state.clock.clone())
        };
        self.context.synchronize(handle)?;
        self.settle(stream, &clock)
    }

    /// Looks for mail from `waiter` and its sources, up to `clock`, which is done.
    pub(super) fn settle(&self, waiter: StreamId, clock: &[u64]) -> Result<()> {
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
                let (mailbox, is_proxy) = (state.own.mailbox, state.proxy.is_some());
                drop(timeline);
                if is_proxy {
                    self.collect_foreign_mail()?;
                }
                let has_mail = mailbox.has_mail(&self.context, self.spare_stream)?;
                timeline = self.timeline.lock();
                if has_mail {
                    // The later work is not settled by this: its sources have not been looked at.
                    let handle = timeline.streams[stream].follow(&self.context)?;
                    self.context.synchronize(handle)?;
                    mailbox.collect(&self.context, handle, &self.senders.lock())?;
                }
            }
            let settled = &mut timeline.streams[stream].settled;
            *settled = tick.max(*settled);
        }
        Ok(())
    }

    pub(super) fn add_stream(&self, timeline: &mut Timeline) -> Result<StreamId> {
        let mailbox = DeviceMailbox::new(&self.context, self.spare_stream)?;
        let created = self.context.current().and_then(|it| it.create_stream());
        let handle = created.inspect_err(|_| mailbox.free(&self.context))?;
        Ok(timeline.add_stream(Route { handle, mailbox }))
    }
}

impl Streams for Gpu {
    fn create_stream(&self) -> Result<StreamId> {
        let mut timeline = self.timeline.lock();
        if let Some(stream) = timeline.streams.iter().position(|stream| !stream.is_open) {
            timeline.streams[stream].is_open = true;
            return Ok(stream);
        }
        self.add_stream(&mut timeline)
    }

    fn destroy_stream(&self, stream: StreamId) {
        self.timeline.lock().streams[stream].is_open = false;
    }

    unsafe fn adopt_stream(&self, handle: Handle) -> Result<StreamId> {
        self.adopt_foreign(handle)
    }

    fn release_stream(&self, stream: StreamId) -> Result<()> {
        self.release_foreign(stream)
    }

    fn is_captured(&self, stream: StreamId) -> bool {
        self.foreign_mailbox.get().is_some() && self.timeline.lock().streams[stream].is_captured()
    }

    fn synchronize_all(&self) -> Result<()> {
        self.context.synchronize_all()
    }

    fn handle(&self, stream: StreamId) -> Handle {
        self.timeline.lock().streams[stream].target()
    }

    fn synchronize(&self, stream: StreamId) -> Result<()> {
        let handle = self.timeline.lock().streams[stream].follow(&self.context)?;
        self.context.synchronize(handle)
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
                // Nothing else is left of a stream that has been given back.
                if self.foreign_mailbox.get().is_some() {
                    self.synchronize_all()?;
                }
                let waited = (0..streams).try_for_each(|stream| self.wait_for_stream(stream));
                waited.and_then(|()| self.collect_foreign_mail())
            }
            Work::Stream(stream) => {
                let is_foreign = self.timeline.lock().streams[stream].note_foreign_work();
                let waited = self.wait_for_stream(stream);
                waited.and_then(|()| if is_foreign { self.collect_foreign_mail() } else { Ok(()) })
            }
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
        let state = &mut timeline.streams[stream];
        let handle = state.end(&self.context)?;
        let event = self.context.create_event(0)?;
        let recorded =
            RawEvent { handle: event, stream, clock: state.clock.to_vec(), made: Instant::now() };
        // SAFETY: the event is dropped with the error.
        let destroy = |_: &_| drop(unsafe { self.destroy_event(&recorded) });
        self.context.record(event, handle).inspect_err(destroy)?;
        Ok(recorded)
    }

    fn wait_event(&self, stream: StreamId, event: &RawEvent) -> Result<()> {
        let mut timeline = self.timeline.lock();
        timeline.inherit_faults(stream, event.stream, event.clock[event.stream]);
        timeline.wait_event(&self.context, stream, event.handle, &event.clock)?;
        timeline.streams[stream].lead(&self.context)
    }

    fn query_event(&self, event: &RawEvent) -> Result<bool> {
        self.context.has_happened(event.handle)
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
