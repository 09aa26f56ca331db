//! Stacks for the fibers that a block's threads run on.

use corosensei::stack::DefaultStack;
use parking_lot::{Condvar, Mutex};

use crate::Result;
use crate::backend::out_of_memory;

pub type FiberStack = DefaultStack;

/// Twice the most that a GPU gives a thread. Only the pages that are touched take memory.
const STACK_BYTES: usize = 1 << 20;

/// Each stack takes two of the 65,530 memory mappings that Linux gives a process.
const MAX_RESERVED: usize = 16_384;

struct Pool {
    idle: Vec<DefaultStack>,
    reserved: usize,
}

static POOL: Mutex<Pool> = Mutex::new(Pool { idle: Vec::new(), reserved: 0 });
static RELEASED: Condvar = Condvar::new();

/// The stacks of one worker, which go back to the process's pool when it is dropped.
#[derive(Default)]
pub struct Stacks {
    idle: Vec<DefaultStack>,
    reserved: usize,
}

impl Stacks {
    /// Waits until the process can afford a stack for each of a block's `threads`.
    pub fn reserve(&mut self, threads: usize) {
        if self.reserved == 0 {
            let mut pool = POOL.lock();
            RELEASED.wait_while(&mut pool, |pool| pool.reserved + threads > MAX_RESERVED);
            pool.reserved += threads;
            self.reserved = threads;
        }
    }

    pub fn take(&mut self) -> Result<DefaultStack> {
        match self.idle.pop().or_else(|| POOL.lock().idle.pop()) {
            Some(stack) => Ok(stack),
            None => DefaultStack::new(STACK_BYTES)
                .map_err(|_| out_of_memory("the CPU", STACK_BYTES as u128)),
        }
    }

    pub fn put(&mut self, stack: DefaultStack) {
        self.idle.push(stack);
    }
}

impl Drop for Stacks {
    fn drop(&mut self) {
        let mut pool = POOL.lock();
        pool.idle.append(&mut self.idle);
        pool.reserved -= self.reserved;
        RELEASED.notify_all();
    }
}
