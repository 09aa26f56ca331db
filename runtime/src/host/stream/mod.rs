//! Queues of work that can run beside each other.

mod adopted;
pub mod event;
pub mod queue;

use std::ffi::c_void;
use std::fmt;

use super::graph::step::pattern_of;
use super::memory::transfer;
use crate::backend::{DEFAULT_STREAM, Placement, StreamId, Work};
use crate::{Buffer, Device, DeviceSlice, Event, Pod, Queue, Result};

/// A queue of work on a device, made by [`Device::new_stream`]. A kernel's `launch` takes one.
///
/// Work on one stream runs in order, and work on different streams may overlap. Where two streams
/// use the same elements or the same constant, and one of them writes, Kernite keeps the order of
/// the calls. On the CPU each operation is done when its call returns.
///
/// Dropping a stream waits for its work. The device's next wait or read returns a fault from then.
///
/// ```
/// # use kernite::prelude::*;
/// # let device = Device::cpu();
/// let (first, second) = (device.new_stream()?, device.new_stream()?);
/// let ones = first.filled(3, 1_u32)?;
/// let copy = second.copy_of(&ones)?; // comes after the fill
/// assert_eq!(copy.to_vec()?, [1, 1, 1]);
/// # Ok::<(), kernite::Error>(())
/// ```
pub struct Stream {
    pub(crate) device: Device,
    pub(crate) id: StreamId,
}

impl Device {
    /// Makes a stream.
    pub fn new_stream(&self) -> Result<Stream> {
        let id = self.report(self.driver().create_stream())?;
        Ok(Stream { device: self.clone(), id })
    }

    /// The stream that work goes to when it is given to the device itself.
    pub fn default_stream(&self) -> Stream {
        Stream { device: self.clone(), id: DEFAULT_STREAM }
    }
}

impl Stream {
    /// The device that runs the work.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Waits for this stream's work.
    ///
    /// This returns a fault of the stream, or of one whose results it used, once.
    pub fn wait(&self) -> Result<()> {
        self.device.connection().wait(Work::Stream(self.id))
    }

    /// Marks the point after the work given so far.
    pub fn record(&self) -> Result<Event> {
        Event::record(&self.device, self.id, false)
    }

    /// Makes later work start after `event`. For another device's event, the host waits.
    pub fn wait_for(&self, event: &Event) -> Result<()> {
        if event.device != self.device {
            return event.wait();
        }
        self.device.report(self.device.driver().wait_event(self.id, &event.raw))
    }

    /// Copies between buffers, [`Pinned`](crate::Pinned) arrays or views of one length, without
    /// waiting.
    pub fn copy<T: Copy>(&self, from: &DeviceSlice<T>, to: &mut DeviceSlice<T>) -> Result<()> {
        Queue::copy(self, from, to)
    }

    /// Sets every element to `value`, without waiting.
    pub fn fill<T: Copy>(&self, elements: &mut DeviceSlice<T>, value: T) -> Result<()> {
        Queue::fill(self, elements, value)
    }

    /// Sets every byte to zero, without waiting.
    pub fn zero<T: Pod>(&self, elements: &mut DeviceSlice<T>) -> Result<()> {
        Queue::zero(self, elements)
    }

    /// Makes a buffer of `len` zeros from the device's pool, in stream order.
    ///
    /// Neither making nor dropping such a buffer waits, so it suits temporaries.
    pub fn zeroed<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        // SAFETY: zeros are a valid `Pod`.
        unsafe { transfer::filled(&self.device, Placement::Pool(self.id), len, pattern_of(&0_u8)) }
    }

    /// Like [`zeroed`](Self::zeroed), with `value` in each element.
    pub fn filled<T: Copy>(&self, len: usize, value: T) -> Result<Buffer<T>> {
        // SAFETY: the pattern is an element.
        unsafe { transfer::filled(&self.device, Placement::Pool(self.id), len, pattern_of(&value)) }
    }

    /// Like [`zeroed`](Self::zeroed), with a copy of a buffer, a pinned array or a view.
    pub fn copy_of<T: Copy>(&self, source: &DeviceSlice<T>) -> Result<Buffer<T>> {
        transfer::copy_of(&self.device, Placement::Pool(self.id), source)
    }

    /// The `CUstream`, `hipStream_t` or `cl_command_queue`, which lasts as long as this stream.
    /// Null on the CPU.
    ///
    /// Work that another library gives it gets at buffers through [`lend`](Self::lend).
    pub fn as_raw(&self) -> *mut c_void {
        self.device.driver().handle(self.id).0
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        if self.id != DEFAULT_STREAM {
            // The stream's next owner must not inherit a fault.
            self.device.connection().drain(Work::Stream(self.id));
            self.device.driver().destroy_stream(self.id);
        }
    }
}

impl fmt::Debug for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "stream {} of {}", self.id, self.device)
    }
}
