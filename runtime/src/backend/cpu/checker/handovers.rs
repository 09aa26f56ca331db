//! What atomics and fences hand from one thread to another, by the rules of Rust's memory model.
//!
//! Two threads synchronise only if both are within the scopes of the release and of the acquire.

use std::mem::replace;
use std::ops::Range;

use kernite_abi::host_image::operation::{ACQUIRES, IN_BLOCK, READS, RELEASES, SEQUENTIAL};

use super::history::{History, Released};
use super::order::{Order, Stamp};

/// An atomic operation or a fence, as bits of [`kernite_abi::host_image::operation`].
#[derive(Clone, Copy)]
pub struct Operation(pub u32);

impl Operation {
    pub const GRID_FENCE: Self = Self(ACQUIRES | RELEASES | SEQUENTIAL);
    pub const BLOCK_FENCE: Self = Self(Self::GRID_FENCE.0 | IN_BLOCK);

    /// Whether it has all of `bits`.
    #[inline(always)]
    pub fn has(self, bits: u32) -> bool {
        self.0 & bits == bits
    }
}

/// What has been released to the whole grid, and what to the running block.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Offer {
    grid: Released,
    block: Released,
}

/// What one thread of the running block has been handed, and what its fences will hand on.
#[derive(Clone, Copy, Default, PartialEq)]
struct Thread {
    acquired: Released,
    /// What its relaxed reads have found, for a later fence to acquire.
    found: Offer,
    /// What its fences have released, for a later write to offer.
    fenced: Offer,
    /// The same for `SeqCst` fences, which on a GPU also work with another thread's atomic across a
    /// barrier. CUDA programs count on that.
    found_by_any: Offer,
    fenced_for_any: Offer,
}

pub struct Handovers {
    history: History,
    threads: Vec<Thread>,
    /// What was newest when the running block began. An older offer to a block was to another.
    before_block: Released,
    /// The last fence, until a write or a barrier passes it on.
    unused_fence: Option<(usize, Released)>,
    /// What the cluster's blocks have brought to its barriers: so far, and up to the last that all have passed.
    arrived: Released,
    passed: Released,
}

impl Handovers {
    pub fn new(threads: usize) -> Self {
        let (threads, before_block) = (vec![Thread::default(); threads], Released::NOTHING);
        let [arrived, passed] = [Released::NOTHING; 2];
        Self {
            history: History::default(),
            threads,
            before_block,
            unused_fence: None,
            arrived,
            passed,
        }
    }

    pub fn bytes(&self) -> usize {
        self.history.bytes()
    }

    pub fn begin_cluster(&mut self) {
        [self.arrived, self.passed] = [Released::NOTHING; 2];
    }

    /// A cluster's barrier orders no other cluster, which [`Order`] cannot tell. It follows a barrier of the block.
    pub fn arrive_at_cluster(&mut self, order: &mut Order) {
        self.arrived =
            self.history.release(order.seal(0), [self.arrived, self.threads[0].acquired]);
    }

    pub fn pass_cluster(&mut self) {
        self.passed = self.arrived;
    }

    pub fn begin_block(&mut self) {
        self.threads.fill(Thread { acquired: self.passed, ..Thread::default() });
        (self.before_block, self.unused_fence) = (self.history.newest(), None);
    }

    /// Equal for two threads that have been handed the same accesses by the same way.
    #[inline(always)]
    pub fn acquired(&self, thread: usize) -> Released {
        self.threads[thread].acquired
    }

    /// Whether `thread` has been handed the access at `earlier`.
    #[inline]
    pub fn has_acquired(&mut self, thread: usize, earlier: Stamp, order: &Order) -> bool {
        self.history.includes(self.acquired(thread), earlier, order)
    }

    /// Whether it is plain without a search that `thread` has been handed the access at `earlier`.
    #[inline(always)]
    pub fn has_just_acquired(&self, thread: usize, earlier: Stamp, order: &Order) -> bool {
        self.history.is_in_last(self.acquired(thread), earlier, order)
    }

    /// The reading half of an `operation` on a cell that holds `offer`.
    #[inline(always)]
    pub fn read(&mut self, thread: usize, operation: Operation, offer: Offer) {
        let offer = within_scope(operation, self.current(offer));
        let (own, history) = (&mut self.threads[thread], &mut self.history);
        if operation.has(ACQUIRES) {
            own.acquired = acquire(history, own.acquired, offer);
        } else {
            own.found = union(history, own.found, offer);
        }
    }

    /// The writing half, which returns what the cell offers from now on.
    #[inline(always)]
    pub fn write(
        &mut self,
        thread: usize,
        operation: Operation,
        old: Offer,
        order: &mut Order,
    ) -> Offer {
        // A store ends the cell's release sequences, and a read-modify-write goes on with them.
        let kept = if operation.has(READS) { self.current(old) } else { Offer::default() };
        let (own, history) = (&mut self.threads[thread], &mut self.history);
        self.unused_fence = None;
        if !operation.has(RELEASES) {
            let fenced = union(history, own.fenced, own.fenced_for_any);
            return union(history, kept, within_scope(operation, fenced));
        }
        let (past, acquires) = (order.seal(thread), operation.has(READS | ACQUIRES));
        let block = history.release(past, [own.acquired, kept.block]);
        if acquires {
            own.acquired = block;
        }
        let grid = if operation.has(IN_BLOCK) {
            kept.grid
        } else if acquires || kept.grid == kept.block {
            block
        } else {
            history.release(past, [own.acquired, kept.grid])
        };
        Offer { grid, block }
    }

    pub fn fence(&mut self, thread: usize, fence: Operation, order: &mut Order) {
        let (own, history) = (&mut self.threads[thread], &mut self.history);
        if fence.has(ACQUIRES) {
            own.acquired = acquire(history, own.acquired, within_scope(fence, own.found));
            if fence.has(SEQUENTIAL) {
                own.acquired =
                    acquire(history, own.acquired, within_scope(fence, own.found_by_any));
            }
        }
        if fence.has(RELEASES) {
            let fenced =
                if fence.has(SEQUENTIAL) { &mut own.fenced_for_any } else { &mut own.fenced };
            // A thread that spins must not fill the memory with its fences.
            let last = history.newest();
            let is_replaced = fenced.block == last && (!fence.has(IN_BLOCK) || fenced.grid != last);
            if is_replaced && self.unused_fence == Some((thread, last)) {
                history.retract();
            }
            fenced.block = history.release(order.seal(thread), [own.acquired, Released::NOTHING]);
            if !fence.has(IN_BLOCK) {
                fenced.grid = fenced.block;
            }
            self.unused_fence = Some((thread, fenced.block));
        }
    }

    /// A barrier among any `threads`, which [`Order`] cannot tell: each releases to all.
    pub fn meet(&mut self, threads: impl Iterator<Item = usize> + Clone, order: &mut Order) {
        let all = threads.clone().fold(Released::NOTHING, |all, thread| {
            self.history.release(order.seal(thread), [all, self.threads[thread].acquired])
        });
        threads.for_each(|thread| self.threads[thread].acquired = all);
        self.unused_fence = None;
    }

    /// Gives each of the `threads` at a barrier what any of them has.
    pub fn pool(&mut self, threads: Range<usize>) {
        let (history, mut all) = (&mut self.history, Thread::default());
        if history.newest() == Released::NOTHING {
            return;
        }
        self.unused_fence = None;
        let mut last = all;
        // Most have the same as their neighbour, from their last barrier.
        for own in
            self.threads[threads.clone()].iter().filter(|&&own| replace(&mut last, own) != own)
        {
            all.acquired = history.union(all.acquired, own.acquired);
            all.found_by_any = union(history, all.found_by_any, own.found);
            all.found_by_any = union(history, all.found_by_any, own.found_by_any);
            all.fenced_for_any = union(history, all.fenced_for_any, own.fenced_for_any);
        }
        for own in &mut self.threads[threads] {
            *own = Thread { found: own.found, fenced: own.fenced, ..all };
        }
    }

    #[inline(always)]
    fn current(&self, offer: Offer) -> Offer {
        if offer.block > self.before_block {
            offer
        } else {
            Offer { block: Released::NOTHING, ..offer }
        }
    }
}

#[inline(always)]
fn within_scope(operation: Operation, offer: Offer) -> Offer {
    if operation.has(IN_BLOCK) { Offer { grid: Released::NOTHING, ..offer } } else { offer }
}

#[inline(always)]
fn acquire(history: &mut History, acquired: Released, offer: Offer) -> Released {
    let offered = history.union(offer.grid, offer.block);
    history.union(acquired, offered)
}

#[inline(always)]
fn union(history: &mut History, a: Offer, b: Offer) -> Offer {
    Offer { grid: history.union(a.grid, b.grid), block: history.union(a.block, b.block) }
}
