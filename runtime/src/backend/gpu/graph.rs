//! The driver's form of a graph.
//!
//! It is built node by node. Stream capture would fail whenever another thread of the program
//! happened to synchronise the GPU meanwhile.

use std::sync::Arc;

use super::driver::{Driver, call};
use super::transfer::Transfer;
use super::{Gpu, with_parameters};
use crate::Result;
use crate::backend::library::Handle;
use crate::backend::{Access, Lane, Node};

/// A graph for one lane, whose mailbox its launches name. Its work must be done when it is dropped.
pub struct Executable {
    driver: Arc<Driver>,
    pub lane: Lane,
    stack_bytes: usize,
    graph: Handle,
    handle: Handle,
}

impl Gpu {
    /// # Safety
    ///
    /// Each launch's arguments must suit its kernel, and each range must be live.
    pub unsafe fn instantiate(&self, lane: Lane, nodes: &[Node<'_>]) -> Result<Executable> {
        let stacks = nodes.iter().map(|node| match node {
            Node::Launch(call) => call.stack_bytes(),
            _ => 0,
        });
        let (stack_bytes, driver) = (stacks.max().unwrap_or(0), self.driver.clone());
        let mut made =
            Executable { driver, lane, stack_bytes, graph: Handle::NULL, handle: Handle::NULL };
        // A driver may read the limit now, so no wait must lower it meanwhile.
        let (mut timeline, vendor) = (self.timeline.lock(), self.driver.entered()?);
        if stack_bytes > 0 {
            timeline.stack.raise(&self.driver, stack_bytes)?;
        }
        let mailbox = timeline.lanes[lane].mailbox.address;
        // SAFETY: the caller vouches for the ranges and the parameters, which the driver copies.
        unsafe {
            call!(self.driver, graph_create(&mut made.graph, 0))?;
            let add = |after: Option<Handle>, transfer| {
                vendor.add_transfer(made.graph, after.as_slice(), transfer).map(Some)
            };
            nodes.iter().try_fold(None, |after, node| match *node {
                Node::Launch(ref call) => {
                    with_parameters(call, mailbox, |function, shape, parameters| {
                        vendor
                            .add_launch(made.graph, after.as_slice(), function, shape, parameters)
                            .map(Some)
                    })
                }
                Node::Fill { to, pattern } => Transfer::repeats(to, pattern).try_fold(after, add),
                Node::Copy { to, from } => add(
                    after,
                    Transfer::Copy { to: to.address, from: from.address, bytes: to.bytes },
                ),
            })?;
            call!(self.driver, graph_instantiate(&mut made.handle, made.graph, 0))?;
        }
        Ok(made)
    }

    /// # Safety
    ///
    /// The graph must use only `accesses`, which must be live.
    pub unsafe fn replay(&self, executable: &Executable, accesses: &[Access]) -> Result<()> {
        let Executable { lane, stack_bytes, .. } = *executable;
        self.timeline.lock().launch(&self.driver, (lane, stack_bytes), accesses, |state| {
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
