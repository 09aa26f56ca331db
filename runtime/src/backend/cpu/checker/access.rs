//! Checks one access to a cell, through a `Slot` or an atomic.

use std::ops::Range;

use kernite_abi::host_image::operation::{IN_BLOCK, READS, WRITES};
use kernite_abi::{Caller, atomics};

use super::crowds::{Crowd, List};
use super::handovers::{Handovers, Operation};
use super::kind::Kind;
use super::order::Stamp;
use super::report::{Place, Use};
use super::shadow::Touch;
use super::{Checker, Finding, PATIENCE, POISON};
use crate::Result;

/// A read or a write by the running thread. It goes by reference, as a copy would wait for the
/// stores that made it.
pub struct Access {
    pub cell: *mut u8,
    pub size: usize,
    pub thread: usize,
    pub at: Caller,
}

/// What is wrong with an access.
enum Flaw {
    Race(Touch, Kind),
    Unwritten,
}

impl Checker<'_> {
    /// Checks an atomic operation, between its acquire and its release.
    ///
    /// # Safety
    ///
    /// The access must be to a live cell.
    #[inline(always)]
    pub(super) unsafe fn atomic(&mut self, access: &Access, operation: Operation) -> Result<()> {
        let (address, thread, kind) = (access.cell.addr(), access.thread, Kind::of(operation));
        let Some(handovers) = &mut self.handovers else {
            // SAFETY: the caller's contract is the same.
            return unsafe { self.access(access, kind) };
        };
        let (page, grain) = self.shadow.grain(address, access.size, kind);
        let operation = Operation(
            operation.0 | if page.is_shared && !self.order.has_clusters() { IN_BLOCK } else { 0 },
        );
        let old = page.offer(grain);
        if operation.has(READS) {
            handovers.read(thread, operation, old);
        }
        // SAFETY: as above.
        unsafe { self.access(access, kind) }?;
        if let Some(handovers) = self.handovers.as_mut().filter(|_| operation.has(WRITES)) {
            let new = handovers.write(thread, operation, old, &mut self.order);
            if new != old {
                self.shadow.grain(address, access.size, kind).0.set_offer(grain, new);
            }
        }
        Ok(())
    }

    /// Checks an access against the earlier ones to its bytes, and records it.
    ///
    /// # Safety
    ///
    /// The access must be to a live cell.
    #[inline(always)]
    pub(super) unsafe fn access(&mut self, access: &Access, kind: Kind) -> Result<()> {
        // Most accesses are one grain, for which a loop here would only spill registers.
        // SAFETY: the caller's contract is the same.
        unsafe {
            let done = if access.size == 0 { 0 } else { self.access_grain(access, kind, 0) };
            if done < access.size {
                self.access_rest(access, kind, done);
            }
        }
        self.wear_patience()
    }

    /// # Safety
    ///
    /// As for [`access`](Self::access).
    #[cold]
    unsafe fn access_rest(&mut self, access: &Access, kind: Kind, mut done: usize) {
        while done < access.size {
            // SAFETY: the caller's contract is the same.
            done += unsafe { self.access_grain(access, kind, done) };
        }
    }

    /// Checks and records the grain that is `done` bytes into an access, and returns its size.
    ///
    /// # Safety
    ///
    /// As for [`access`](Self::access).
    #[inline(always)]
    unsafe fn access_grain(&mut self, access: &Access, kind: Kind, done: usize) -> usize {
        let Access { cell, size, thread, at } = *access;
        let Self { shadow, order, handovers, lists, reporter, .. } = self;
        let (touch, mut flaw) = (Touch { stamp: order.stamp(thread), at: Some(at) }, None);
        let (page, grain) = shadow.grain(cell.addr() + done, size - done, kind);
        // What an earlier block did in shared memory, it did to a copy of its own.
        let floor = if page.is_shared { order.shared_start() } else { order.settled() };
        let is_unordered =
            |earlier: &Touch| earlier.stamp >= floor && !order.precedes(earlier.stamp, thread);
        let (grain_bytes, lists) = (page.grain_bytes(), &mut lists[usize::from(page.is_shared)]);
        let write = page.last_write(grain);
        if is_unordered(&write)
            && !handovers.as_mut().is_some_and(|it| it.has_acquired(thread, write.stamp, order))
        {
            flaw = Some(Flaw::Race(write, Kind::Write));
        } else {
            for rival in kind.rivals(page.kinds) {
                let end =
                    if kind.races_in_a_block(rival) { Stamp::LAST } else { order.block_start() };
                let pair = page.pair(rival, grain);
                if pair.iter().any(is_unordered) {
                    let crowd = Crowd { pair, rest: page.rest(rival, grain), times: floor..end };
                    if let Some(earlier) = crowd.find_race(thread, order, handovers, lists) {
                        flaw = Some(Flaw::Race(earlier, rival));
                    }
                }
            }
        }
        // SAFETY: the grain is a part of the cell, which only this core uses.
        let is_poison = || unsafe { clear_poison(cell.add(done), grain_bytes) };
        if kind == Kind::Read && page.is_shared && write.stamp < order.block_birth() && is_poison()
        {
            flaw.get_or_insert(Flaw::Unwritten);
        }

        if kind == Kind::Write {
            page.record_write(grain, touch);
            if handovers.is_some() {
                // What follows this write follows them, and no search need show it again.
                page.forget_crowds(grain);
            }
        } else {
            let [first, second] = page.pair(kind, grain);
            let left_out = match (is_unordered(&first), is_unordered(&second)) {
                (false, is_second_unordered) => {
                    page.set_in_pair(kind, 0, grain, touch);
                    if handovers.is_some() && !is_second_unordered {
                        page.set_rest(kind, grain, List::default());
                    }
                    None
                }
                (true, false) => {
                    page.set_in_pair(kind, 1, grain, touch);
                    None
                }
                // No barrier orders an earlier block, so the first keeps the list in view.
                _ if first.stamp < order.block_start() => {
                    page.set_in_pair(kind, 1, grain, touch);
                    // Whatever races with an access that this one follows races with this
                    // one too, unless that takes a second block.
                    let is_followed = |it: &Handovers| {
                        let has_scopes = reporter.0.atomics & atomics::SCOPED != 0;
                        (second.stamp >= order.block_start() || !has_scopes)
                            && it.has_just_acquired(thread, second.stamp, order)
                    };
                    handovers.as_ref().is_some_and(|it| !is_followed(it)).then_some(second)
                }
                _ if order.share_a_warp(first.stamp, second.stamp) => {
                    page.set_in_pair(kind, 1, grain, touch);
                    Some(second)
                }
                _ => Some(touch),
            };
            if let Some(left_out) = left_out.filter(|_| handovers.is_some()) {
                page.set_rest(kind, grain, lists.push(page.rest(kind, grain), left_out));
            }
        }
        if let Some(flaw) = flaw {
            self.find(flaw, access, kind);
        }
        grain_bytes
    }

    #[cold]
    fn find(&mut self, flaw: Flaw, access: &Access, kind: Kind) {
        let is_race = matches!(flaw, Flaw::Race(..));
        if self.finding.as_ref().is_some_and(|earlier| earlier.is_race || !is_race) {
            return;
        }
        let (place, later) = (self.place(access), self.describe_running(access, kind));
        let error = match flaw {
            Flaw::Race(earlier, kind) => {
                let earlier = self.describe(earlier, kind);
                match &self.unseen {
                    Some(unseen) if unseen.may_order() => {
                        self.reporter.unseen_order(place, earlier, later)
                    }
                    _ => self.reporter.race(place, earlier, later),
                }
            }
            Flaw::Unwritten => self.reporter.unwritten(place, later),
        };
        self.finding = Some(Finding { error, is_race, patience: PATIENCE });
    }

    /// The report of a thread that has done nothing but `read` for a very long time.
    #[cold]
    pub(super) fn endless_wait(&mut self, read: &Access) -> Result<()> {
        self.verdict()?;
        Err(self.reporter.endless_wait(self.place(read), self.describe_running(read, Kind::Read)))
    }

    /// The report of a thread whose block can do nothing but repeat atomics such as `access`.
    #[cold]
    pub(super) fn endless_spin(&mut self, access: &Access, kind: Kind) -> Result<()> {
        self.verdict()?;
        Err(self.reporter.endless_spin(self.describe_running(access, kind)))
    }

    fn describe_running(&self, &Access { thread, at, .. }: &Access, kind: Kind) -> Use {
        Use { kind, at, block: self.order.block(), thread }
    }

    fn describe(&self, touch: Touch, kind: Kind) -> Use {
        let at = touch.at.expect("an access that happened has a location");
        Use { kind, at, block: self.order.block_of(touch.stamp), thread: touch.stamp.thread() }
    }

    fn place(&self, &Access { cell, size, .. }: &Access) -> Place {
        match self.area_of(cell.addr()) {
            Some((range, is_shared)) => Place::Cell {
                index: (cell.addr() - range.start) / size,
                len: range.len() / size,
                is_shared,
            },
            None => Place::Unknown,
        }
    }

    /// The buffer or the allocation that holds `address`, and whether it is shared memory.
    pub(super) fn area_of(&self, address: usize) -> Option<(Range<usize>, bool)> {
        let buffers = self.reporter.0.accesses.iter();
        let buffers = buffers.map(|buffer| (buffer.address..buffer.address + buffer.bytes, false));
        let mut all = self.shared.iter().map(|area| (area.clone(), true)).chain(buffers);
        all.find(|(range, _)| range.contains(&address))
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
