//! Device memory, which buffers, graphs and constants share.

use std::any::Any;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use crate::Result;
use crate::backend::{Access, Placement, RawAllocation};
use crate::host::device::connection::Connection;

/// Dropping it frees the memory, after the work that uses it.
pub struct Allocation {
    connection: Arc<Connection>,
    pub raw: RawAllocation,
    retained: AtomicBool,
    pub role: Role,
    /// What owns tracked memory.
    pub owner: Option<Box<dyn Any + Send + Sync>>,
}

/// What an allocation holds.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Buffer,
    /// No kernel writes it, so it ties no stream to another's faults.
    Constant,
    /// Variables that launches may write though they count as readers, so no use is a mere read.
    Program,
}

impl Allocation {
    pub fn new(connection: &Arc<Connection>, placement: Placement, bytes: usize) -> Result<Self> {
        Ok(Self {
            raw: connection.driver.allocate(placement, bytes)?,
            connection: connection.clone(),
            retained: AtomicBool::new(false),
            role: Role::Buffer,
            owner: None,
        })
    }

    /// A share through which the memory may be used from now on, without a borrow.
    pub fn retain(self: &Arc<Self>) -> Arc<Self> {
        // Whoever could conflict with this use gets their borrow after the caller's has ended.
        self.retained.store(true, Relaxed);
        self.clone()
    }

    #[inline]
    pub fn access(&self, address: usize, bytes: usize, writes: bool) -> Access {
        let (allocation, retained) = (self.raw.id, self.retained.load(Relaxed));
        let (writes, is_buffer) = (writes || self.role == Role::Program, self.role == Role::Buffer);
        Access { allocation, address, bytes, writes, retained, is_buffer }
    }

    pub fn whole(&self, writes: bool) -> Access {
        self.access(self.raw.address, self.raw.bytes, writes)
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        self.connection.captures.forget(self);
        if self.connection.driver.is_in_foreign_graph(&self.raw) {
            return std::mem::forget(self.owner.take());
        }
        // SAFETY: this is the allocation that `new` made, and nothing can start to use it any more.
        let _ = self.connection.report(unsafe { self.connection.driver.free(&self.raw) });
        if let Some(owner) = self.owner.take() {
            // It may call the driver.
            let _current = self.connection.driver.current();
            drop(owner);
        }
    }
}
