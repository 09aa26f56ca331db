//! The driver's form of a graph of launches.
//!
//! It is built node by node. Stream capture would fail whenever another thread of the program
//! happened to synchronise the GPU meanwhile.

use std::sync::Arc;

use super::driver::{Driver, call};
use super::{Gpu, with_parameters};
use crate::Result;
use crate::backend::library::Handle;
use crate::backend::{Access, Call, Lane};

/// A graph for one lane, whose mailbox its launches name. Its work must be done when it is dropped.
pub struct Executable {
    driver: Arc<Driver>,
    pub lane: Lane,
    graph: Handle,
    handle: Handle,
}

impl Gpu {
    /// # Safety
    ///
    /// Each call's arguments must suit its kernel.
    pub unsafe fn instantiate<'a>(
        &self,
        lane: Lane,
        calls: impl Iterator<Item = Call<'a>>,
    ) -> Result<Executable> {
        let mailbox = self.timeline.lock().lanes[lane].mailbox.address;
        let driver = self.driver.clone();
        let mut made = Executable { driver, lane, graph: Handle::NULL, handle: Handle::NULL };
        let mut previous = None;
        // SAFETY: the caller vouches for the parameters, which the driver copies.
        unsafe {
            call!(self.driver, graph_create(&mut made.graph, 0))?;
            for call in calls {
                let node = with_parameters(&call, mailbox, |function, shape, parameters| {
                    let vendor = &self.driver.vendor;
                    vendor.add_launch(made.graph, previous.as_slice(), function, shape, parameters)
                });
                previous = Some(node?);
            }
            call!(self.driver, graph_instantiate(&mut made.handle, made.graph, 0))?;
        }
        Ok(made)
    }

    /// # Safety
    ///
    /// The graph's launches must use only `accesses`, which must be live.
    pub unsafe fn replay(&self, executable: &Executable, accesses: &[Access]) -> Result<()> {
        let lane = executable.lane;
        self.timeline.lock().submit(&self.driver, lane, accesses, |state| {
            state.last_launch = state.clock[lane];
            // SAFETY: the caller vouches for the memory.
            unsafe { call!(self.driver, graph_launch(executable.handle, state.stream)) }
        })
    }
}

impl Drop for Executable {
    fn drop(&mut self) {
        // SAFETY: neither is used again. A failure means a broken context.
        unsafe {
            if self.handle != Handle::NULL {
                let _ = call!(self.driver, executable_destroy(self.handle));
            }
            if self.graph != Handle::NULL {
                let _ = call!(self.driver, graph_destroy(self.graph));
            }
        }
    }
}
