//! The CPU device's queues, which hold nothing: each operation is done when its call returns.

use std::time::{Duration, Instant};

use super::Cpu;
use crate::Result;
use crate::backend::library::Handle;
use crate::backend::{Lane, Lanes, MAIN_LANE, Mark, Work};

impl Lanes for Cpu {
    fn open_lane(&self) -> Result<Lane> {
        Ok(MAIN_LANE)
    }

    fn close_lane(&self, _: Lane) {}

    fn wait(&self, _: Work<'_>) -> Result<()> {
        Ok(())
    }

    fn mark(&self, lane: Lane, _: bool) -> Result<Mark> {
        Ok(Mark { event: Handle::NULL, lane, clock: Vec::new(), made: Instant::now() })
    }

    fn follow(&self, _: Lane, _: &Mark) -> Result<()> {
        Ok(())
    }

    fn has_reached(&self, _: &Mark) -> Result<bool> {
        Ok(true)
    }

    fn between(&self, start: &Mark, end: &Mark) -> Result<Duration> {
        Ok(end.made.saturating_duration_since(start.made))
    }

    unsafe fn forget(&self, _: &Mark) -> Result<()> {
        Ok(())
    }
}
