//! A GPU's streams and events, and the host's waits for them.

use std::time::{Duration, Instant};

use super::Gpu;
use super::context::call;
use super::mailbox::DeviceMailbox;
use super::stacks::Release;
use super::timeline::{Checkpoint, Clock};
use crate::Result;
use crate::backend::library::Handle;
use crate::backend::{Access, Lane, Lanes, Mark, Work};

impl Gpu {
    /// Waits for the work that conflicts with `access`. Returns each lane and its clock there.
    pub(super) fn finish_conflicts(&self, access: Access) -> Result<Vec<(Lane, Clock)>> {
        let mut timeline = self.timeline.lock();
        let uses: Vec<_> = timeline.pending(access).collect();
        let after = uses.iter().map(|it| timeline.checkpoint(&self.driver, it.lane, it.tick));
        let checkpoints: Vec<Checkpoint> = after.collect::<Result<_>>()?;
        drop(timeline);
        checkpoints.iter().try_for_each(|point| self.driver.wait_on_host(point.event))?;
        Ok(uses.iter().zip(checkpoints).map(|(it, point)| (it.lane, point.clock)).collect())
    }

    /// The waiting happens without the lock, so that other threads can launch.
    fn wait_for_lane(&self, lane: Lane) -> Result<()> {
        let (stream, clock) = {
            let state = &self.timeline.lock().lanes[lane];
            (state.stream, state.clock.clone())
        };
        self.driver.synchronize(stream)?;
        self.settle(lane, &clock)
    }

    /// Looks for mail from `waiter` and its sources, up to `clock`, which is done.
    fn settle(&self, waiter: Lane, clock: &[u64]) -> Result<()> {
        let mut timeline = self.timeline.lock();
        for (lane, &tick) in clock.iter().enumerate() {
            let tick =
                if lane == waiter { tick } else { tick.min(timeline.lanes[waiter].sources[lane]) };
            let state = &timeline.lanes[lane];
            if state.settled < tick.min(state.last_launch) {
                // The lane may have later work, which a look through its own stream would wait for.
                let mailbox = state.mailbox;
                drop(timeline);
                let has_mail = mailbox.has_mail(&self.driver, self.spare_stream)?;
                timeline = self.timeline.lock();
                if has_mail {
                    // The later work is not settled by this: its sources have not been looked at.
                    let stream = timeline.lanes[lane].stream;
                    self.driver.synchronize(stream)?;
                    mailbox.collect(&self.driver, stream, &self.senders.lock())?;
                }
            }
            let settled = &mut timeline.lanes[lane].settled;
            *settled = tick.max(*settled);
        }
        Ok(())
    }
}

impl Lanes for Gpu {
    fn open_lane(&self) -> Result<Lane> {
        let mut timeline = self.timeline.lock();
        if let Some(lane) = timeline.lanes.iter().position(|lane| !lane.is_open) {
            timeline.lanes[lane].is_open = true;
            return Ok(lane);
        }
        let mailbox = DeviceMailbox::new(&self.driver, self.spare_stream)?;
        let stream = self
            .driver
            .entered()
            .and_then(|it| it.create_stream())
            .inspect_err(|_| mailbox.free(&self.driver))?;
        Ok(timeline.add_lane(stream, mailbox))
    }

    fn close_lane(&self, lane: Lane) {
        self.timeline.lock().lanes[lane].is_open = false;
    }

    fn handle(&self, lane: Lane) -> Handle {
        self.timeline.lock().lanes[lane].stream
    }

    fn synchronize(&self, lane: Lane) -> Result<()> {
        self.driver.synchronize(self.handle(lane))
    }

    fn note_external(&self, lane: Lane, accesses: &[Access]) -> Result<()> {
        self.timeline.lock().submit(&self.driver, lane, accesses, |_| Ok(()))
    }

    fn wait(&self, work: Work<'_>) -> Result<()> {
        let waited = match work {
            Work::All => {
                let lanes = self.timeline.lock().lanes.len();
                // A fault on one lane must not leave the others running.
                (1..lanes).try_for_each(|lane| self.synchronize(lane))?;
                (0..lanes).try_for_each(|lane| self.wait_for_lane(lane))
            }
            Work::Lane(lane) => self.wait_for_lane(lane),
            Work::Before(mark) => {
                self.driver.wait_on_host(mark.event)?;
                self.settle(mark.lane, &mark.clock)
            }
            Work::Touching(access) => self
                .finish_conflicts(access)?
                .iter()
                .try_for_each(|(lane, clock)| self.settle(*lane, clock)),
        };
        waited.and(self.release_stack(Release::Rare).map(drop))
    }

    fn mark(&self, lane: Lane, after_all: bool) -> Result<Mark> {
        let mut timeline = self.timeline.lock();
        for other in (0..timeline.lanes.len()).filter(|&other| after_all && other != lane) {
            let state = &timeline.lanes[other];
            let tick = state.clock[other];
            if tick > state.settled {
                let checkpoint = timeline.checkpoint(&self.driver, other, tick)?;
                timeline.follow(&self.driver, lane, checkpoint.event, &checkpoint.clock)?;
            }
        }
        let state = &timeline.lanes[lane];
        let event = self.driver.create_event(0)?;
        let mark = Mark { event, lane, clock: state.clock.to_vec(), made: Instant::now() };
        // SAFETY: the mark is dropped with the error.
        let forget = |_: &_| drop(unsafe { self.forget(&mark) });
        self.driver.record(event, state.stream).inspect_err(forget)?;
        Ok(mark)
    }

    fn follow(&self, lane: Lane, mark: &Mark) -> Result<()> {
        let mut timeline = self.timeline.lock();
        timeline.inherit_faults(lane, mark.lane, mark.clock[mark.lane]);
        timeline.follow(&self.driver, lane, mark.event, &mark.clock)
    }

    fn has_reached(&self, mark: &Mark) -> Result<bool> {
        self.driver.has_happened(mark.event)
    }

    fn between(&self, start: &Mark, end: &Mark) -> Result<Duration> {
        let mut milliseconds = 0.0;
        // SAFETY: both events are live, and the pointer is valid.
        unsafe { call!(self.driver, event_elapsed(&mut milliseconds, start.event, end.event))? };
        Ok(Duration::try_from_secs_f64(f64::from(milliseconds) / 1e3).unwrap_or_default())
    }

    unsafe fn forget(&self, mark: &Mark) -> Result<()> {
        // SAFETY: the event is not used again.
        unsafe { call!(self.driver, event_destroy(mark.event)) }
    }
}
