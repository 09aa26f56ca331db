//! Stacks for the fibers that a block's threads run on.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use corosensei::stack::{DefaultStack, Stack, StackPointer};
use parking_lot::{Condvar, Mutex};

use crate::Result;
use crate::backend::out_of_memory;

/// Twice the most that a GPU gives a thread. Only the pages that are touched take memory.
const STACK_BYTES: usize = 1 << 20;

/// Each stack takes two of the 65,530 memory mappings that Linux gives a process.
const MAX_RESERVED: usize = 16_384;

/// Five cache lines. Were all tops at one offset in a page, they would evict each other.
const STAGGER_BYTES: usize = 320;

pub struct FiberStack {
    memory: DefaultStack,
    top: StackPointer,
}

impl FiberStack {
    fn new() -> Result<Self> {
        static MADE: AtomicUsize = AtomicUsize::new(0);
        let memory = DefaultStack::new(STACK_BYTES)
            .map_err(|_| out_of_memory("the CPU", STACK_BYTES as u128))?;
        let unused = MADE.fetch_add(STAGGER_BYTES, Relaxed) % 4096;
        let top = StackPointer::new(memory.base().get() - unused).expect("a stack is not at 0");
        Ok(Self { memory, top })
    }
}

// SAFETY: this is a guarded stack, less an aligned and small part at its top.
unsafe impl Stack for FiberStack {
    #[inline]
    fn base(&self) -> StackPointer {
        self.top
    }

    #[inline]
    fn limit(&self) -> StackPointer {
        self.memory.limit()
    }
}

struct Pool {
    idle: Vec<FiberStack>,
    reserved: usize,
}

static POOL: Mutex<Pool> = Mutex::new(Pool { idle: Vec::new(), reserved: 0 });
static RELEASED: Condvar = Condvar::new();

/// The stacks of one worker, which go back to the process's pool when it is dropped.
#[derive(Default)]
pub struct Stacks {
    idle: Vec<FiberStack>,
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

    pub fn take(&mut self) -> Result<FiberStack> {
        self.idle.pop().or_else(|| POOL.lock().idle.pop()).map_or_else(FiberStack::new, Ok)
    }

    pub fn put(&mut self, stack: FiberStack) {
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
