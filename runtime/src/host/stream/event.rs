//! Points in a stream's work.

use std::fmt;
use std::time::Duration;

use crate::backend::{RawEvent, StreamId, Work};
use crate::{Device, Error, ErrorKind, Result};

/// A point in a stream's work, made by [`Stream::record`](crate::Stream::record).
///
/// ```
/// # use kernite::prelude::*;
/// # let device = Device::cpu();
/// let stream = device.new_stream()?;
/// let start = stream.record()?;
/// let zeros = stream.zeroed::<f32>(1 << 20)?;
/// println!("zeroed in {:?}", stream.record()?.duration_since(&start)?);
/// # Ok::<(), kernite::Error>(())
/// ```
pub struct Event {
    pub(crate) device: Device,
    pub(crate) raw: RawEvent,
}

impl Event {
    pub(crate) fn record(device: &Device, stream: StreamId, after_all: bool) -> Result<Self> {
        let raw = device.report(device.driver().record_event(stream, after_all))?;
        Ok(Self { device: device.clone(), raw })
    }

    /// Waits for the work before the event, and returns its fault if no earlier call has.
    pub fn wait(&self) -> Result<()> {
        self.device.connection().wait(Work::Before(&self.raw))
    }

    /// Whether the work before the event is done. If so, this is also a [`wait`](Self::wait).
    pub fn is_done(&self) -> Result<bool> {
        let reached = self.device.report(self.device.driver().query_event(&self.raw))?;
        if reached { self.wait().map(|()| true) } else { Ok(false) }
    }

    /// Waits for both events and returns the device's time between them, or 0 if this came first.
    pub fn duration_since(&self, start: &Self) -> Result<Duration> {
        if self.device != start.device {
            let message = "events of two devices have no clock in common";
            return Err(Error::new(ErrorKind::WrongDevice, message));
        }
        self.wait()?;
        start.wait()?;
        self.device.report(self.device.driver().elapsed_time(&start.raw, &self.raw))
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: the event is not used again.
        let _ = self.device.report(unsafe { self.device.driver().destroy_event(&self.raw) });
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "event of {}", self.device)
    }
}
