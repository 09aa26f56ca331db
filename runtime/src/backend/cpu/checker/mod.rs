//! Watches each `Slot` access and each barrier of a launch.
//!
//! One core runs the blocks in order. A finding waits until the block's threads have all stopped,
//! as a later one may explain it: a barrier that some threads skip shows first as a race, and a
//! race often as a read of unwritten memory.

pub mod hooks;
mod order;
mod report;
mod shadow;

use std::ops::Range;

use kernite_abi::{Allocation, Caller};

use self::order::{Order, Stamp};
use self::report::{Place, Reporter, Use};
use self::shadow::{PAGE_BYTES, Shadow, Touch};
use super::running::Running;
use super::schedule::{Meeting, Stop};
use super::shared::SharedMemory;
use crate::{Error, Result};

/// What shared memory starts as. Other bytes show a write through an atomic or a raw pointer.
const POISON: u8 = 0xa5;

/// The accesses for which a finding waits, as the kernel may loop for ever on a wrong value.
const PATIENCE: usize = 1 << 20;

pub struct Checker<'a> {
    reporter: Reporter<'a>,
    order: Order,
    shadow: Shadow,
    /// The addresses of each allocation of shared memory.
    shared: Vec<Range<usize>>,
    /// For each thread, the cell that it last read, and how often in a row.
    repeats: Vec<(usize, usize)>,
    finding: Option<Finding>,
}

struct Finding {
    error: Error,
    is_race: bool,
    patience: usize,
}

/// A read or a write by the running thread.
#[derive(Clone, Copy)]
struct Access {
    cell: *mut u8,
    size: usize,
    thread: usize,
    at: Caller,
}

/// What is wrong with an access.
enum Flaw {
    Race { earlier: Touch, wrote: bool },
    Unwritten,
}

impl<'a> Checker<'a> {
    pub fn new(running: &'a Running<'a>) -> Self {
        let threads = running.launch.shape.threads.iter().product::<u32>() as usize;
        Self {
            reporter: Reporter(running),
            order: Order::new(threads, running.options.warp_size()),
            shadow: Shadow::default(),
            shared: Vec::new(),
            repeats: vec![(0, 0); threads],
            finding: None,
        }
    }

    pub fn begin_block(&mut self, shared: &SharedMemory) {
        self.order.begin_block();
        self.repeats.fill((0, 0));
        shared.fill(POISON);
    }

    /// Allocates shared memory, in pages of its own.
    pub fn add_shared(&mut self, shared: &SharedMemory, allocation: &Allocation) -> *mut u8 {
        let align = allocation.align.max(PAGE_BYTES);
        let start = shared.add(&Allocation { align, ..*allocation }, POISON);
        let addresses = start.addr()..start.addr() + allocation.size;
        self.shadow.mark_shared(addresses.clone());
        self.shared.push(addresses);
        start
    }

    /// The finding that has waited, if there is one.
    pub fn verdict(&mut self) -> Result<()> {
        self.finding.take().map_or(Ok(()), |finding| Err(finding.error))
    }

    /// Lets the threads past the barrier that `stops` should all be.
    pub fn release_block(&mut self, stops: &[Option<Stop>]) -> Result<()> {
        self.require_one_stop(0, stops, |_| true)?;
        self.order.block_barrier();
        self.verdict()
    }

    /// Lets the lanes from the thread `first` on past the meeting that `stops` should all be.
    pub fn release_warp(&mut self, first: usize, stops: &[Option<Stop>]) -> Result<()> {
        self.require_one_stop(first, stops, |stop| stop.meeting != Meeting::Barrier)?;
        if stops[0].is_some_and(|stop| stop.meeting == Meeting::WarpBarrier) {
            self.order.warp_barrier(first);
        }
        self.wear_patience()
    }

    pub fn fence(&mut self, thread: usize, is_for_grid: bool) -> Result<()> {
        self.order.fence(thread, is_for_grid);
        self.wear_patience()
    }

    /// Requires all of `stops` to equal the first that `is_released`.
    fn require_one_stop(
        &self,
        first: usize,
        stops: &[Option<Stop>],
        is_released: impl Fn(&Stop) -> bool,
    ) -> Result<()> {
        let mut threads = (first..).zip(stops.iter().copied());
        let released =
            threads.clone().find_map(|(thread, stop)| Some((thread, stop.filter(&is_released)?)));
        let Some((thread, stop)) = released else { return Ok(()) };
        let is_same = |other: Stop| {
            other.meeting == stop.meeting
                && (std::ptr::eq(other.at, stop.at) || other.at == stop.at)
        };
        match threads.find(|(_, other)| !other.is_some_and(is_same)) {
            Some(absent) => {
                Err(self.reporter.divergence(self.order.block(), (thread, stop), absent))
            }
            None => Ok(()),
        }
    }

    /// Checks an access against the earlier ones to its bytes, and records it.
    ///
    /// # Safety
    ///
    /// The access must be to a live cell.
    #[inline(always)]
    unsafe fn access<const WRITES: bool>(&mut self, access: Access) -> Result<()> {
        let Access { cell, size, thread, at } = access;
        let touch = Touch { stamp: self.order.stamp(thread), at: Some(at) };
        let (mut done, mut flaw) = (0, None);
        while done < size {
            let start = cell.wrapping_add(done);
            let (page, grains) = self.shadow.grains(start.addr(), size - done);
            // What an earlier block did in shared memory, it did to a copy of its own.
            let floor = if page.is_shared { self.order.block_start() } else { Stamp::FIRST };
            let is_unordered = |earlier: &Touch| {
                earlier.stamp >= floor && !self.order.precedes(earlier.stamp, thread)
            };
            let grain_bytes = page.grain_bytes();
            for grain in grains {
                let write = page.last_write(grain);
                if is_unordered(&write) {
                    flaw = Some(Flaw::Race { earlier: write, wrote: true });
                } else if WRITES {
                    if let Some(&earlier) = page.reads(grain).iter().find(|read| is_unordered(read))
                    {
                        flaw = Some(Flaw::Race { earlier, wrote: false });
                    }
                } else if page.is_shared && write.stamp < floor {
                    // SAFETY: the grain is a part of the cell, which only this core uses.
                    if unsafe { clear_poison(cell.add(done), grain_bytes) } {
                        flaw.get_or_insert(Flaw::Unwritten);
                    }
                }
                if WRITES {
                    page.record_write(grain, touch);
                } else {
                    // Two reads that are unordered with each other are enough: any write that
                    // races with a third also races with one of them.
                    match page.reads_mut(grain) {
                        [first, _] if !is_unordered(first) => *first = touch,
                        [first, second]
                            if !is_unordered(second)
                                || self.order.share_a_warp(first.stamp, second.stamp) =>
                        {
                            *second = touch;
                        }
                        _ => {}
                    }
                }
                done += grain_bytes;
            }
        }
        if let Some(flaw) = flaw {
            self.find(flaw, access, touch, WRITES);
        }
        self.wear_patience()
    }

    #[cold]
    fn find(&mut self, flaw: Flaw, access: Access, touch: Touch, writes: bool) {
        let is_race = matches!(flaw, Flaw::Race { .. });
        if self.finding.as_ref().is_some_and(|earlier| earlier.is_race || !is_race) {
            return;
        }
        let (place, later) = (self.place(access), self.describe(touch, writes));
        let error = match flaw {
            Flaw::Race { earlier, wrote } => {
                self.reporter.race(place, self.describe(earlier, wrote), later)
            }
            Flaw::Unwritten => self.reporter.unwritten(place, later),
        };
        self.finding = Some(Finding { error, is_race, patience: PATIENCE });
    }

    #[inline(always)]
    fn wear_patience(&mut self) -> Result<()> {
        match &mut self.finding {
            None => Ok(()),
            Some(Finding { patience: 0, .. }) => self.verdict(),
            Some(finding) => {
                finding.patience -= 1;
                Ok(())
            }
        }
    }

    /// The report of a thread that has done nothing but `read` for a very long time.
    #[cold]
    fn endless_wait(&mut self, read: Access) -> Result<()> {
        self.verdict()?;
        let touch = Touch { stamp: self.order.stamp(read.thread), at: Some(read.at) };
        Err(self.reporter.endless_wait(self.place(read), self.describe(touch, false)))
    }

    fn describe(&self, touch: Touch, writes: bool) -> Use {
        let at = touch.at.expect("an access that happened has a location");
        Use { writes, at, block: self.order.block_of(touch.stamp), thread: touch.stamp.thread() }
    }

    fn place(&self, Access { cell, size, .. }: Access) -> Place {
        let buffers = self.reporter.0.accesses.iter();
        let buffers = buffers.map(|buffer| (buffer.address..buffer.address + buffer.bytes, false));
        let mut all = self.shared.iter().map(|area| (area.clone(), true)).chain(buffers);
        match all.find(|(range, _)| range.contains(&cell.addr())) {
            Some((range, is_shared)) => Place::Cell {
                index: (cell.addr() - range.start) / size,
                len: range.len() / size,
                is_shared,
            },
            None => Place::Unknown,
        }
    }
}

/// Zeroes `len` bytes if they are all poison, so that no loop counts up to it, and says if it did.
///
/// # Safety
///
/// The bytes must be initialised, and in no other use.
unsafe fn clear_poison(start: *mut u8, len: usize) -> bool {
    // SAFETY: the caller's contract is the same.
    let bytes = unsafe { std::slice::from_raw_parts_mut(start, len) };
    let is_poison = bytes.iter().all(|&byte| byte == POISON);
    if is_poison {
        bytes.fill(0);
    }
    is_poison
}
