//! Working on another library's stream.

use std::ffi::c_void;

use crate::backend::DEFAULT_STREAM;
use crate::backend::gpu::vendor::Current;
use crate::backend::library::Handle;
use crate::{Device, Error, Result, Stream};

impl Device {
    /// Calls `work` with another library's `CUstream` or `hipStream_t` as a [`Stream`]. Null is the
    /// default stream, and the CPU device ignores `raw`.
    ///
    /// What `work` starts is in order with that library's work on the stream, and with Kernite's other
    /// uses of its buffers. Nothing waits for it at the end. A device's adopted streams share their
    /// faults: the first call of this function after one has happened returns it in place of calling
    /// `work`, unless a wait or a read has returned it.
    ///
    /// If the library is capturing the stream, its graph records the launches, fills and copies,
    /// with the constants' present values. Memory that they use is then never freed, and anything
    /// that would wait for them is an error.
    ///
    /// ```
    /// # use kernite::prelude::*;
    /// # let device = Device::cpu();
    /// let mut values = device.zeroed(3)?;
    /// // SAFETY: the default stream is always live, and is not being captured.
    /// unsafe { device.adopt_stream(std::ptr::null_mut(), |stream| stream.fill(&mut values, 7))? };
    /// assert_eq!(values.to_vec()?, [7, 7, 7]);
    /// # Ok::<(), kernite::Error>(())
    /// ```
    ///
    /// # Safety
    ///
    /// The stream must be in this GPU's primary context, and must not be destroyed, or begin or end
    /// a capture, until this returns. The per-thread default stream must be used on this thread only.
    ///
    /// Kernite does not see a graph's replays. They must not outlast the device, or run beside other
    /// work that conflicts on their buffers or launches one of their kernels that reads a constant.
    pub unsafe fn adopt_stream<R, E: From<Error>>(
        &self,
        raw: *mut c_void,
        work: impl FnOnce(&Stream) -> Result<R, E>,
    ) -> Result<R, E> {
        let _current = self.report(self.current()?.map(Current::beside_captures).transpose())?;
        // SAFETY: the caller keeps the stream live until it is released.
        let id = self.report(unsafe { self.driver().adopt_stream(Handle(raw)) })?;
        let mut adopted = Adopted(Stream { device: self.clone(), id });
        let result = work(&adopted.0)?;
        adopted.release()?;
        Ok(result)
    }
}

/// Gives a stream back after an error or a panic too.
struct Adopted(Stream);

impl Adopted {
    /// Leaves the default stream, whose drop does not wait.
    fn release(&mut self) -> Result<()> {
        let Stream { device, id } = &mut self.0;
        match std::mem::replace(id, DEFAULT_STREAM) {
            DEFAULT_STREAM => Ok(()),
            id => device.report(device.driver().release_stream(id)),
        }
    }
}

impl Drop for Adopted {
    fn drop(&mut self) {
        let _ = self.release();
    }
}
