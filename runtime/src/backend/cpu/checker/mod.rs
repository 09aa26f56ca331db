//! Watches each `Slot` access, each atomic and each barrier of a launch.
//!
//! Each core has its own. A finding waits until the block's threads have all stopped, as a later
//! one may explain it: a barrier that some threads skip shows first as a race, and a race often as
//! a read of unwritten memory.

mod access;
mod crowds;
mod deadlock;
pub mod footprint;
mod handovers;
mod history;
pub mod hooks;
pub mod image;
mod kind;
mod order;
mod report;
mod shadow;
pub mod snapshot;
mod turn;
mod unseen;

use std::ops::Range;
use std::sync::LazyLock;
use std::sync::atomic::Ordering::Relaxed;

use kernite_abi::{Allocation, atomics};

use self::access::Access;
use self::crowds::Lists;
use self::deadlock::Deadlock;
use self::handovers::Handovers;
pub use self::handovers::Operation;
use self::kind::Kind;
use self::order::Order;
use self::report::Reporter;
use self::shadow::{PAGE_BYTES, Shadow};
use self::turn::Turn;
use self::unseen::Unseen;
use super::memory::system_bytes;
use super::running::Running;
use super::schedule::{Meeting, Stop, each_lane};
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
    /// Only for a kernel whose image can release, or that has the barriers of groups or clusters.
    handovers: Option<Handovers>,
    /// Those of global memory, and those of shared memory.
    lists: [Lists; 2],
    /// Only for a kernel that has no images.
    unseen: Option<Unseen>,
    turn: Turn,
    pub deadlock: Deadlock,
    /// The area of the last atomic, or all addresses once one has been outside every area.
    last_area: Range<usize>,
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

impl<'a> Checker<'a> {
    pub fn new(running: &'a Running<'a>) -> Self {
        let threads = running.launch.shape.threads.iter().product::<u32>() as usize;
        let may_release = running.atomics & atomics::RELEASE != 0 && running.image.is_some()
            || running.atomics & atomics::GROUP_BARRIER != 0
            || running.cluster() > 1;
        Self {
            reporter: Reporter(running),
            order: Order::new(threads, running.options.warp_size()),
            shadow: Shadow::new(running.footprints.is_some()),
            handovers: may_release.then(|| Handovers::new(threads)),
            lists: Default::default(),
            unseen: running.launch.compiled.is_none().then(|| Unseen::new(running)),
            turn: Turn::default(),
            deadlock: Deadlock::default(),
            last_area: 0..0,
            shared: Vec::new(),
            repeats: vec![(0, 0); threads],
            finding: None,
        }
    }

    pub fn begin_block(&mut self, rank: usize, shared: &SharedMemory) {
        self.order.begin_block(rank);
        shared.fill(POISON);
        self.forget_threads();
    }

    /// Goes on with a block after a barrier of the grid or the cluster.
    pub fn resume_block(&mut self, rank: usize) {
        self.order.resume_block(rank);
        self.forget_threads();
    }

    fn forget_threads(&mut self) {
        self.repeats.fill((0, 0));
        self.turn = Turn::default();
        if let Some(handovers) = &mut self.handovers {
            handovers.begin_block();
            let [_, of_shared_memory] = &mut self.lists;
            if !self.order.has_clusters() {
                of_shared_memory.clear();
            }
        }
    }

    pub fn begin_cluster(&mut self) {
        self.order.begin_cluster();
        self.handovers.iter_mut().for_each(Handovers::begin_cluster);
        self.lists[1].clear();
        self.shared.clear();
    }

    pub fn arrive_at_cluster(&mut self) {
        if let Some(handovers) = self.handovers.as_mut().filter(|_| self.order.has_clusters()) {
            handovers.arrive_at_cluster(&mut self.order);
        }
    }

    pub fn end_block(&mut self) -> Result<()> {
        self.verdict()?;
        if let Some(footprints) = &self.reporter.0.footprints
            && !self.shadow.hand_over(&mut footprints.lock())
        {
            return Err(self.reporter.race_between_blocks());
        }
        if let Some(unseen) = &self.unseen
            && self.order.block() + 1 == self.reporter.0.blocks
            && unseen.may_race(&self.shadow)
        {
            return Err(self.reporter.unseen_race());
        }
        self.require_room()
    }

    #[inline(always)]
    fn note_area(&mut self, atomic: usize) {
        if !self.last_area.contains(&atomic) {
            self.last_area = self.area_of(atomic).map(|(area, _)| area).unwrap_or_else(|| {
                self.reporter.0.has_pointers.store(true, Relaxed);
                0..usize::MAX
            });
        }
    }

    /// Notes that a thread gives up its turn after the atomic `access`, with `stack` as its state.
    ///
    /// # Safety
    ///
    /// The stack must be the running thread's.
    unsafe fn pause(&mut self, access: &Access, kind: Kind, stack: Range<usize>) -> Result<()> {
        let running = self.reporter.0;
        let buffers = running.accesses.iter().filter(|buffer| buffer.writes);
        let memory = buffers.map(|buffer| buffer.address..buffer.address + buffer.bytes);
        let (threads, memory) = (self.repeats.len(), memory.chain(self.shared.iter().cloned()));
        // The host may yet write what a raw pointer leads to.
        if !running.has_pointers.load(Relaxed)
            // SAFETY: the launch has its memory to itself, and runs on this core alone.
            && unsafe { self.deadlock.is_certain(threads, (access.thread, stack), memory) }
        {
            return self.endless_spin(access, kind);
        }
        self.require_room()
    }

    /// Ends a launch that releases without end before the system ends the process.
    fn require_room(&mut self) -> Result<()> {
        /// Fewer than 2³² records fill it.
        static ROOM: LazyLock<usize> =
            LazyLock::new(|| (system_bytes(libc::_SC_PHYS_PAGES) / 4).min(64 << 30));
        let Some(handovers) = &self.handovers else { return Ok(()) };
        if handovers.bytes() + self.lists.iter().map(Lists::bytes).sum::<usize>() > *ROOM {
            self.verdict()?;
            return Err(self.reporter.out_of_room(*ROOM));
        }
        Ok(())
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

    /// Lets the blocks from the `first` on past the barrier that `stops` should all be.
    pub fn release_blocks(&mut self, first: usize, stops: &[Option<Stop>]) -> Result<()> {
        match &mut self.handovers {
            Some(handovers) if self.order.has_clusters() => handovers.pass_cluster(),
            _ => self.order.grid_barrier(),
        }
        let blocks = (first..).map(|block| [block, 0]);
        self.require_agreement(blocks.zip(stops.iter().copied()), |_| true)
    }

    /// Lets the threads past the barrier that `stops` should all be.
    pub fn release_block(&mut self, stops: &[Option<Stop>]) -> Result<()> {
        self.require_one_stop(stops.iter().copied().enumerate(), |_| true)?;
        self.turn = Turn::default();
        self.deadlock.rule_out();
        self.order.block_barrier();
        self.handovers.iter_mut().for_each(|handovers| handovers.pool(0..stops.len()));
        self.verdict().and_then(|()| self.require_room())
    }

    /// Lets the `members` of the warp from the thread `first` on past the meeting that their `stops` should all be.
    pub fn release_warp(
        &mut self,
        first: usize,
        stops: &[Option<Stop>],
        members: u64,
    ) -> Result<()> {
        let lanes = each_lane(members).take_while(|&lane| lane < stops.len());
        let is_released = |stop: &Stop| stop.meeting.is_within_warp() && stop.members == members;
        self.require_one_stop(lanes.clone().map(|lane| (first + lane, stops[lane])), is_released)?;
        self.turn = Turn::default();
        self.deadlock.rule_out();
        let leader = stops[members.trailing_zeros() as usize];
        if leader.is_some_and(|stop| stop.meeting == Meeting::WarpBarrier) {
            if members.count_ones() as usize >= stops.len() {
                self.order.warp_barrier(first);
                self.handovers.iter_mut().for_each(|it| it.pool(first..first + stops.len()));
            } else if let Some(handovers) = &mut self.handovers {
                handovers.meet(lanes.map(|lane| first + lane), &mut self.order);
            }
        }
        self.require_room().and_then(|()| self.wear_patience())
    }

    pub fn fence(&mut self, thread: usize, fence: Operation) -> Result<()> {
        if let Some(handovers) = &mut self.handovers {
            handovers.fence(thread, fence, &mut self.order);
        }
        self.wear_patience()
    }

    /// Requires all of the running block's `threads` to be at the first stop that `is_released`.
    fn require_one_stop(
        &self,
        threads: impl Iterator<Item = (usize, Option<Stop>)> + Clone,
        is_released: impl Fn(&Stop) -> bool,
    ) -> Result<()> {
        let block = self.order.block();
        self.require_agreement(threads.map(|(thread, stop)| ([block, thread], stop)), is_released)
    }

    /// The same, for threads of any block.
    fn require_agreement(
        &self,
        mut threads: impl Iterator<Item = ([usize; 2], Option<Stop>)> + Clone,
        is_released: impl Fn(&Stop) -> bool,
    ) -> Result<()> {
        let released =
            threads.clone().find_map(|(thread, stop)| Some((thread, stop.filter(&is_released)?)));
        let Some((thread, stop)) = released else { return Ok(()) };
        let is_same = |other: Stop| {
            (other.meeting, other.members) == (stop.meeting, stop.members)
                && (std::ptr::eq(other.at, stop.at) || other.at == stop.at)
        };
        match threads.find(|(_, other)| !other.is_some_and(is_same)) {
            Some(absent) => Err(self.reporter.divergence((thread, stop), absent)),
            None => Ok(()),
        }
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
}
