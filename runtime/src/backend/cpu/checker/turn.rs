//! Ends the turn of a thread that may be spinning on an atomic, by a count, so that runs repeat.

use kernite_abi::host_image::operation::WRITES;

use super::access::Access;
use super::handovers::Operation;

/// The atomic operations of one turn.
const OPERATIONS: usize = 1024;

/// What a read counts for if it repeats the last operation, as in most spins.
const REPEAT_WEIGHT: usize = OPERATIONS / 4;

#[derive(Default)]
pub struct Turn {
    thread: usize,
    spent: usize,
    /// The address of the last operation, if that only read.
    last_read: Option<usize>,
}

impl Turn {
    /// Counts an atomic operation, and returns whether its thread should let the others run.
    #[inline(always)]
    pub fn spend(&mut self, &Access { cell, thread, .. }: &Access, operation: Operation) -> bool {
        if thread != self.thread {
            *self = Self { thread, ..Self::default() };
        }
        let read = (!operation.has(WRITES)).then_some(cell.addr());
        self.spent += if read.is_some() && read == self.last_read { REPEAT_WEIGHT } else { 1 };
        self.last_read = read;
        let is_over = self.spent >= OPERATIONS;
        if is_over {
            self.spent = 0;
        }
        is_over
    }
}
