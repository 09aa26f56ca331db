//! Runs blocks on one core.
//!
//! A fiber runs threads one after another until one has to wait. It then stays with that thread,
//! and a new fiber takes up the next. So a kernel without barriers is a plain loop.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::panic::Location;
use std::time::Duration;
use std::{ptr, thread};

use corosensei::stack::{Stack, StackPointer};
use corosensei::{CoroutineResult, Yielder};

use super::checker::Checker;
use super::cooperation::Cooperation;
use super::current::{self, CURRENT, read_worker, set_runs_kernel_code};
use super::places::{place_of, successor};
use super::preemption::Preemption;
use super::running::Running;
use super::schedule::{Fiber, MAX_LANES, Meeting, Stop, Waiting};
use super::shared::{ClusterMemory, SharedMemory};
use super::stacks::{self, Stacks};
use super::{looping, overflow, panics};
use crate::dim::Shape;
use crate::{Dim3, Error, ErrorKind, Fault, Result};

/// How long a thread runs before it is first taken to spin.
const PATIENCE: Duration = Duration::from_millis(1);

/// The same under the checker, whose schedule should repeat, for a kernel that has no images.
const CHECKER_PATIENCE: Duration = Duration::from_millis(200);

/// One core's state while it runs blocks of one launch.
pub struct Worker<'a> {
    pub running: &'a Running<'a>,
    /// In a cooperative launch or a cluster, the blocks' barrier and the rank of this worker's only block.
    seat: Option<(&'a Cooperation<'a>, usize)>,
    pub shape: Shape,
    /// The threads of a block.
    pub threads: usize,
    pub block: Cell<[u32; 3]>,
    /// The rank of the block, and the end of those that were claimed with it.
    claimed: Cell<(usize, usize)>,
    row: Cell<Row>,
    /// The first thread of the block that has not started.
    unstarted: Cell<Option<[u32; 3]>>,
    /// The global indices that own one element of each `Disjoint`, once a thread has shown them.
    sole_owners: Cell<(usize, usize)>,
    /// Whether a thread of this block has waited.
    has_waited: Cell<bool>,
    /// The fiber that is running, or ran last.
    fiber: Cell<*const Inside>,
    pub preemption: Option<Preemption>,
    /// Whether a thread has ended or met others since the timer last looked.
    pub has_moved: Cell<bool>,
    /// The thread that has used its stack's reserve.
    pub overflowed: Cell<Option<[u32; 3]>>,
    /// What each lane brought to the warp's last meeting.
    pub exchanged: [Cell<u32>; MAX_LANES],
    /// A bit for each lane that was there.
    pub present: Cell<u64>,
    /// A bit for each of those values that is not 0.
    pub votes: Cell<u64>,
    pub fences: Cell<usize>,
    pub shared: SharedMemory,
    pub checker: Option<RefCell<Checker<'a>>>,
    stacks: RefCell<Stacks>,
}

/// What a fiber knows of itself.
struct Inside {
    yielder: *const Yielder<(), Stop>,
    stack_limit: StackPointer,
}

/// What the threads of one row make their indices from.
pub struct Surroundings {
    /// The low bits of its start, then y and z.
    pub row: [u32; 3],
    pub block: [u32; 3],
    pub threads: [u32; 3],
    pub blocks: [u32; 3],
}

/// The threads of a block that differ only in x.
#[derive(Clone, Copy, Default)]
struct Row {
    /// The global index of the first.
    start: usize,
    y: u32,
    z: u32,
}

impl<'a> Worker<'a> {
    /// Runs blocks until none is left or the launch has failed.
    pub fn run(running: &'a Running<'a>, seat: Option<(&'a Cooperation<'a>, usize)>) -> Result<()> {
        let shape = running.launch.shape;
        let patience = if running.options.is_checked() { CHECKER_PATIENCE } else { PATIENCE };
        let worker = Self {
            running,
            seat,
            shape,
            threads: Dim3::from_u32(shape.threads).volume(),
            block: Cell::default(),
            claimed: Cell::default(),
            row: Cell::default(),
            unstarted: Cell::default(),
            sole_owners: Cell::new((0, u32::MAX as usize)),
            has_waited: Cell::default(),
            fiber: Cell::new(ptr::null()),
            preemption: running.is_preemptive.then(|| Preemption::new(patience)).transpose()?,
            has_moved: Cell::default(),
            overflowed: Cell::default(),
            exchanged: [const { Cell::new(0) }; _],
            present: Cell::default(),
            votes: Cell::default(),
            fences: Cell::default(),
            shared: SharedMemory::default(),
            checker: running.options.is_checked().then(|| RefCell::new(Checker::new(running))),
            stacks: RefCell::new(if seat.is_some() {
                Stacks::prepaid()
            } else {
                Stacks::default()
            }),
        };
        // Later blocks may spin on this worker's, so it must not wait for stacks while it has some.
        if running.atomics != 0 {
            worker.stacks.borrow_mut().reserve(worker.threads);
        }
        seat.inspect(|&(grid, rank)| grid.start(&worker, rank));
        current::enter(&worker, || {
            worker.preemption.iter().for_each(Preemption::start_slice);
            let mut waiting = Waiting::default();
            while worker.next_block() {
                worker.check(|checker| {
                    checker.begin_block(worker.claimed.get().0, &worker.shared);
                    Ok(())
                });
                if let Err(error) = worker.start_threads(&mut waiting) {
                    worker.fail(error);
                }
                waiting.finish(&worker);
                if !running.has_failed() {
                    worker.check(Checker::end_block);
                }
            }
        });
        // A block that has ended counts as having arrived.
        while seat
            .is_some_and(|(grid, rank)| !running.has_failed() && grid.meet(&worker, rank, None))
        {
        }
        if worker.overflowed.get().is_some() {
            worker.stacks.borrow_mut().discard();
        }
        Ok(())
    }

    /// The memory of the block's cluster and its rank there, unless it is alone.
    pub fn cluster(&self) -> Option<(&ClusterMemory, usize)> {
        let (team, rank) = self.seat?;
        Some((team.memory.as_ref()?, rank % self.running.cluster()))
    }

    /// The running thread's place in its block.
    #[inline(always)]
    pub fn thread(&self) -> [u32; 3] {
        let Row { start, y, z } = self.row.get();
        [CURRENT.with(|current| current.index.get()).wrapping_sub(start as u32), y, z]
    }

    #[inline(always)]
    pub fn surroundings(&self) -> Surroundings {
        let (Row { start, y, z }, Shape { threads, blocks, .. }) = (self.row.get(), self.shape);
        Surroundings { row: [start as u32, y, z], block: self.block.get(), threads, blocks }
    }

    /// The running thread's rank in its block.
    #[inline(always)]
    pub fn rank(&self) -> usize {
        let first = self.claimed.get().0.wrapping_mul(self.threads);
        CURRENT.with(|current| current.index.get()).wrapping_sub(first as u32) as usize
    }

    /// Moves on to a block that no worker has run, if there is one.
    #[inline]
    fn next_block(&self) -> bool {
        if self.running.has_failed() {
            return false;
        }
        let (rank, end) = self.claimed.get();
        if let Some(block) = successor(self.block.get(), self.shape.blocks)
            && rank + 1 < end
        {
            self.claimed.set((rank + 1, end));
            self.block.set(block);
        } else {
            let blocks = match self.seat {
                Some((_, own)) => (end == 0).then_some(own..own + 1),
                None => self.running.claim(),
            };
            let Some(blocks) = blocks else { return false };
            self.claimed.set((blocks.start, blocks.end));
            self.block.set(place_of(blocks.start, self.shape.blocks));
        }
        self.unstarted.set(Some([0; 3]));
        self.has_waited.set(false);
        true
    }

    /// Runs every thread of the block to its first stop or its end. If none stops, later blocks too.
    fn start_threads(&self, waiting: &mut Waiting) -> Result<()> {
        while self.unstarted.get().is_some() && !self.running.has_failed() {
            let mut stacks = self.stacks.borrow_mut();
            if !waiting.is_empty() {
                stacks.reserve(self.threads);
            }
            let stack = stacks.take()?;
            drop(stacks);
            let stack_limit = stack.limit();
            let mut fiber = Fiber::with_stack(stack, move |yielder, ()| {
                extern "C-unwind" fn run_threads() {
                    read_worker(|worker| worker.run_threads());
                }
                let inside = Inside { yielder, stack_limit };
                read_worker(|worker| worker.fiber.set(&inside));
                panics::catching(run_threads);
            });
            match fiber.resume(()) {
                CoroutineResult::Yield(_) if self.running.has_failed() => self.abandon(fiber),
                CoroutineResult::Yield(stop) => waiting.add(self, fiber, stop),
                CoroutineResult::Return(()) => self.retire(fiber),
            }
        }
        Ok(())
    }

    /// Keeps the stack of a fiber that has ended.
    #[inline]
    pub fn retire(&self, fiber: Fiber) {
        self.stacks.borrow_mut().put(fiber.into_stack());
    }

    /// Keeps the stack of a fiber that will not go on.
    pub fn abandon(&self, mut fiber: Fiber) {
        // SAFETY: a kernel's frames own nothing, and lend nothing to code that still runs.
        unsafe { fiber.force_reset() };
        self.retire(fiber);
    }

    /// The reserve of the running fiber's stack.
    pub fn stack_reserve(&self) -> Option<Range<usize>> {
        // SAFETY: a fiber's stack stays mapped while this is the core's worker.
        unsafe { self.fiber.get().as_ref() }.map(|fiber| stacks::reserve(fiber.stack_limit))
    }

    /// The addresses that the running thread's local variables can have.
    #[inline(always)]
    pub fn stack(&self) -> Range<usize> {
        // SAFETY: this is the fiber that is running this code.
        let fiber = unsafe { &*self.fiber.get() };
        fiber.stack_limit.get()..ptr::from_ref(fiber).addr()
    }

    fn run_threads(&self) {
        let launch = self.running.launch;
        // The kernel's own loop keeps its place in registers, where no handler of a signal finds it.
        let may_be_interrupted = self.preemption.is_some() || overflow::may_recurse(launch);
        while let Some([x, y, z]) = self.unstarted.get().filter(|_| !self.running.has_failed()) {
            let index = self.enter_row(y, z) + x as usize;
            CURRENT.with(|current| current.index.set(index as u32));
            self.unstarted.set(successor([x, y, z], self.shape.threads));
            self.run_thread();
            self.note_progress();

            // That thread has shown the lengths of the kernel's `Disjoint`s.
            let is_plain = self.checker.is_none() && self.running.image.is_none();
            if !self.has_waited.get() && is_plain && self.sole_owners_from(index) > 0 {
                if may_be_interrupted {
                    // SAFETY: this is the worker, and the function runs one thread of its launch.
                    unsafe { looping::loop_over_threads(Self::run_thread, self) };
                } else {
                    self.run_kernel_code(launch.descriptor.entry_loop);
                }
                looping::leave();
            }
        }
    }

    #[inline(always)]
    fn run_thread(&self) {
        self.run_kernel_code(self.running.launch.descriptor.entry);
        self.has_moved.set(true);
    }

    #[inline(always)]
    fn run_kernel_code(&self, entry: unsafe fn(*const u8)) {
        set_runs_kernel_code(true);
        // SAFETY: the entry and the arguments are this launch's, and each thread runs once.
        unsafe {
            match self.running.image {
                Some(image) => image(self.running.launch.arguments),
                None => entry(self.running.launch.arguments),
            }
        }
        set_runs_kernel_code(false);
    }

    /// Returns the global index of the row's first thread.
    #[inline]
    fn enter_row(&self, y: u32, z: u32) -> usize {
        let rank = Dim3::from_u32([0, y, z]).rank_in(Dim3::from_u32(self.shape.threads));
        let start = self.claimed.get().0 * self.threads + rank;
        self.row.set(Row { start, y, z });
        start
    }

    /// Hands out the next threads of one row, as far as each owns one element of each `Disjoint`.
    #[inline]
    pub fn next_row(&self) -> Range<u32> {
        let unstarted = self.unstarted.get().or_else(|| self.next_block().then_some([0; 3]));
        let Some([x, y, z]) = unstarted else { return 0..0 };
        let first = self.enter_row(y, z) + x as usize;
        let count = self.sole_owners_from(first).min((self.shape.threads[0] - x) as usize) as u32;
        if count > 0 {
            self.unstarted.set(successor([x + count - 1, y, z], self.shape.threads));
        }
        first as u32..first as u32 + count
    }

    #[inline]
    fn sole_owners_from(&self, index: usize) -> usize {
        let (start, end) = self.sole_owners.get();
        if index < start { 0 } else { end.saturating_sub(index) }
    }

    /// Notes that the kernel takes a `Disjoint` of `len` elements.
    pub fn note_disjoint(&self, len: usize) {
        let (start, end) = self.sole_owners.get();
        let grid_threads = self.running.blocks * self.threads;
        self.sole_owners.set((start.max(len.saturating_sub(grid_threads)), end.min(len)));
    }

    /// Lets the block's other threads run until this one is released.
    #[inline(always)]
    pub fn wait(&self, stop: Stop) {
        // The formatting of a panic holds the lock of the hook, and must get to its end.
        if thread::panicking() {
            return;
        }
        if stop.meeting != Meeting::Pause {
            self.has_moved.set(true);
        }
        if looping::interrupt() {
            self.unstarted.set(successor(self.thread(), self.shape.threads));
        }
        self.has_waited.set(true);
        let (row, fiber) = (self.row.get(), self.fiber.get());
        let index = CURRENT.with(|current| current.index.get());
        // SAFETY: this is the fiber that is running this code.
        unsafe { (*(*fiber).yielder).suspend(stop) };
        CURRENT.with(|current| current.index.set(index));
        self.row.set(row);
        self.fiber.set(fiber);
        self.end_thread_if_failed();
    }

    /// Waits for the other blocks, once this one's threads are all at `stop`.
    pub fn meet_grid(&self, stop: Stop) {
        if let Some((grid, rank)) = self.seat {
            if !self.running.has_failed() && grid.meet(self, rank, Some(stop)) {
                self.check(|checker| {
                    checker.resume_block(rank);
                    Ok(())
                });
            }
        } else if self.running.blocks > 1 {
            let message = format!(
                "kernel `{}` has no images, which would have shown its `grid::sync` at {}; \
                 launch it with `Grid::resident` or `Grid::cooperative`",
                self.running.launch.name, stop.at,
            );
            self.fail(Error::new(ErrorKind::InvalidLaunch, message));
        }
    }

    /// Ends the running thread of a failed launch: what it waits for may never come.
    #[inline(always)]
    pub fn end_thread_if_failed(&self) {
        if self.running.has_failed() && !thread::panicking() {
            self.end_thread();
        }
    }

    /// Ends the running thread, with no destructor. The launch must have failed.
    #[cold]
    pub fn end_thread(&self) -> ! {
        looping::leave();
        let fiber = self.fiber.get();
        loop {
            let stop = Stop::new(Meeting::Pause, 0, Location::caller());
            // SAFETY: this is the fiber that is running this code.
            unsafe { (*(*fiber).yielder).suspend(stop) };
        }
    }

    /// Runs `step` if this is the checker, and fails the launch with its error.
    #[inline(always)]
    pub fn check(&self, step: impl FnOnce(&mut Checker<'a>) -> Result<()>) {
        if let Some(checker) = &self.checker
            && let Err(error) = step(&mut checker.borrow_mut())
        {
            self.running.fail(error);
        }
    }

    /// Tells the checker that the block may be getting on, in a way that no atomic shows.
    #[inline(always)]
    pub fn note_progress(&self) {
        self.check(|checker| {
            checker.deadlock.rule_out();
            Ok(())
        });
    }

    /// Fails the launch with a fault in `thread` of this block.
    #[cold]
    pub fn fault(&self, message: String, place: Option<panics::Place>, thread: [u32; 3]) {
        let (file, line, column) = place.unwrap_or_else(|| ("<unknown>".into(), 0, 0));
        let (block, thread) = (Dim3::from_u32(self.block.get()), Dim3::from_u32(thread));
        let kernel = self.running.launch.name;
        self.fail(Fault { kernel, message, file, line, column, block, thread }.into());
    }

    #[cold]
    pub fn fail(&self, error: Error) {
        // What the checker has found came first, and may be the cause.
        self.check(Checker::verdict);
        self.running.fail(error);
    }
}
