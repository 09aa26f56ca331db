//! A block of device memory, which buffers, graphs and constants share.

use std::any::Any;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::connection::Connection;
use crate::Result;
use crate::backend::{Access, Block, Placement};

/// Dropping it frees the memory, after the work that uses it.
pub struct Allocation {
    connection: Arc<Connection>,
    pub block: Block,
    retained: AtomicBool,
    /// Whether launches that only count as readers may write it, so that no use is a mere read.
    pub is_volatile: bool,
    /// What owns tracked memory.
    pub owner: Option<Box<dyn Any + Send + Sync>>,
}

impl Allocation {
    pub fn new(connection: &Arc<Connection>, placement: Placement, bytes: usize) -> Result<Self> {
        Ok(Self {
            block: connection.backend.allocate(placement, bytes)?,
            connection: connection.clone(),
            retained: AtomicBool::new(false),
            is_volatile: false,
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
        let (ledger, retained) = (self.block.ledger, self.retained.load(Relaxed));
        Access { ledger, address, bytes, writes: writes || self.is_volatile, retained }
    }

    pub fn whole(&self, writes: bool) -> Access {
        self.access(self.block.address, self.block.bytes, writes)
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        // SAFETY: this is the block that `new` made, and nothing can start to use it any more.
        let _ = self.connection.hear(unsafe { self.connection.backend.free(&self.block) });
    }
}
