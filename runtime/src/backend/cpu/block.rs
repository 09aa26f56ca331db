//! Runs the threads of one block on one core.
//!
//! A fiber runs threads one after another until one reaches a barrier. It then stays with that
//! thread, and a new fiber takes up the next. So a kernel without barriers is a plain loop.

use std::any::TypeId;
use std::cell::{Cell, RefCell};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr;

use corosensei::{CoroutineResult, Yielder};
use kernite_abi::Allocation;

use super::schedule::{Fiber, MAX_LANES, Stop, Waiting};
use super::stacks::Stacks;
use super::{Running, panics};
use crate::{Dim3, Fault, Result};

thread_local! {
    static CURRENT: Cell<*const Worker<'static>> = const { Cell::new(ptr::null()) };
}

/// One core's state while it runs blocks of one launch.
pub struct Worker<'a> {
    pub(super) running: &'a Running<'a>,
    /// The threads of a block.
    pub threads: usize,
    /// What each lane brought to the warp's last meeting.
    pub exchanged: [Cell<u32>; MAX_LANES],
    /// A bit for each of those values that is not 0.
    pub votes: Cell<u64>,
    pub block: Cell<[u32; 3]>,
    pub thread: Cell<[u32; 3]>,
    /// The first thread of the block that has not started.
    unstarted: Cell<Option<[u32; 3]>>,
    /// Suspends the fiber that is running.
    yielder: Cell<*const Yielder<(), Stop>>,
    shared: RefCell<Vec<(TypeId, SharedBytes)>>,
    stacks: RefCell<Stacks>,
}

impl<'a> Worker<'a> {
    pub(super) fn new(running: &'a Running<'a>) -> Self {
        Self {
            running,
            threads: Dim3::from_u32(running.launch.shape.threads).volume(),
            exchanged: [const { Cell::new(0) }; _],
            votes: Cell::new(0),
            block: Cell::default(),
            thread: Cell::default(),
            unstarted: Cell::default(),
            yielder: Cell::new(ptr::null()),
            shared: RefCell::default(),
            stacks: RefCell::default(),
        }
    }

    /// Whether the calling code is inside a kernel.
    pub fn is_running() -> bool {
        !CURRENT.get().is_null()
    }

    /// Calls `operation` with the worker that runs the calling kernel.
    #[inline(always)]
    pub fn with_current<R>(operation: impl FnOnce(&Worker<'_>) -> R) -> R {
        // SAFETY: `run` sets the pointer, and clears it before the worker can move or end.
        match unsafe { CURRENT.get().as_ref() } {
            Some(worker) => operation(worker),
            None => outside_launch(),
        }
    }

    /// Runs the block with the rank `block`, and records a failure in the launch.
    pub fn run(&self, block: usize) {
        let [x, y, _] = self.running.launch.shape.blocks.map(|size| size as usize);
        self.block.set([block % x, block / x % y, block / x / y].map(|index| index as u32));
        self.unstarted.set(Some([0; 3]));
        CURRENT.set(ptr::from_ref(self).cast());

        let mut waiting = Waiting::new();
        if let Err(error) = self.start_all(&mut waiting) {
            self.unstarted.set(None);
            let _ = self.running.failure.set(error);
        }
        waiting.finish(self);
        CURRENT.set(ptr::null());
    }

    /// Runs every thread to its first stop or its end.
    fn start_all(&self, waiting: &mut Waiting) -> Result<()> {
        let size = Dim3::from_u32(self.running.launch.shape.threads);
        while self.unstarted.get().is_some() {
            let mut stacks = self.stacks.borrow_mut();
            if !waiting.is_empty() {
                stacks.reserve(self.threads);
            }
            let mut fiber = Fiber::with_stack(stacks.take()?, |yielder, ()| {
                Worker::with_current(|worker| worker.run_threads(yielder));
            });
            drop(stacks);
            match fiber.resume(()) {
                CoroutineResult::Yield(stop) => {
                    waiting.add(self, Dim3::from_u32(self.thread.get()).rank_in(size), fiber, stop);
                }
                CoroutineResult::Return(()) => self.retire(fiber),
            }
        }
        Ok(())
    }

    /// Keeps the stack of a fiber that has ended.
    pub fn retire(&self, fiber: Fiber) {
        self.stacks.borrow_mut().put(fiber.into_stack());
    }

    fn run_threads(&self, yielder: &Yielder<(), Stop>) {
        self.yielder.set(yielder);
        let launch = self.running.launch;
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            while let Some(thread) = self.unstarted.get() {
                self.unstarted.set(successor(thread, launch.shape.threads));
                self.thread.set(thread);
                // SAFETY: the arguments are this kernel's, and each thread runs once.
                unsafe { (launch.descriptor.entry)(launch.arguments) }
            }
        }));
        if let Err(payload) = outcome {
            let (file, line, column) = panics::take_location();
            let fault = Fault {
                kernel: launch.name,
                message: panics::message(&*payload),
                file,
                line,
                column,
                block: Dim3::from_u32(self.block.get()),
                thread: Dim3::from_u32(self.thread.get()),
            };
            let _ = self.running.failure.set(fault.into());
        }
    }

    /// Lets the block's other threads run until this one is released.
    pub fn wait(&self, stop: Stop) {
        let (thread, yielder) = (self.thread.get(), self.yielder.get());
        // SAFETY: the yielder belongs to the fiber that is running this code.
        unsafe { (*yielder).suspend(stop) };
        self.thread.set(thread);
        self.yielder.set(yielder);
    }

    /// This core's copy of a shared allocation, which its blocks use in turn.
    pub fn shared(&self, allocation: &Allocation) -> *mut u8 {
        let mut shared = self.shared.borrow_mut();
        let index = shared.iter().position(|(id, _)| *id == allocation.id).unwrap_or_else(|| {
            shared.push((allocation.id, SharedBytes::new(allocation)));
            shared.len() - 1
        });
        shared[index].1.start
    }
}

struct SharedBytes {
    _storage: Vec<u8>,
    start: *mut u8,
}

impl SharedBytes {
    fn new(allocation: &Allocation) -> Self {
        let mut storage = vec![0_u8; allocation.size + allocation.align];
        let start = storage.as_mut_ptr().map_addr(|at| at.next_multiple_of(allocation.align));
        Self { _storage: storage, start }
    }
}

/// The thread after `[x, y, z]` in a block of `size`.
#[inline]
fn successor([x, y, z]: [u32; 3], size: [u32; 3]) -> Option<[u32; 3]> {
    if x + 1 < size[0] {
        Some([x + 1, y, z])
    } else if y + 1 < size[1] {
        Some([0, y + 1, z])
    } else {
        (z + 1 < size[2]).then_some([0, 0, z + 1])
    }
}

#[cold]
fn outside_launch() -> ! {
    panic!(
        "indices, barriers, shared memory and a constant's contents exist only inside a launch; \
         on the host, read a constant with `read`"
    )
}
