//! What the two ends of a pipeline share.

use core::cell::Cell;
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::Relaxed;

use super::MAX_STAGES;
use super::barrier::Barrier;
use crate::kernel::native::named;
use crate::kernel::shared::shared;
use crate::kernel::tensor_map::has_engine;
use crate::warpgroup::THREADS;
use crate::{block, cluster, thread, warp};

/// An end of a pipeline, by what it does to a stage.
#[derive(Clone, Copy)]
pub enum Side {
    Fill = 0,
    Free = 1,
}

/// A place in the sequence of stages.
#[derive(Debug, Clone, Copy, Default)]
pub struct Cursor {
    pub stage: u32,
    pub round: u32,
}

pub struct Ring {
    pub stages: u32,
    /// Whether the blocks of a cluster load the same tiles.
    is_shared: bool,
    /// For each stage, the barrier at which each side arrives.
    barriers: &'static [[Barrier; 2]; MAX_STAGES],
    /// For each side, how many stages it had done when it ended. The third word sums up the producer's corners.
    words: &'static [AtomicU32; 3],
    /// A bit for each stage that this thread has waited for, and not yet freed.
    pub held: Cell<u32>,
}

impl Ring {
    /// The `NUMBER`th of the kernel. It is ready after a barrier.
    #[inline(always)]
    pub fn open<const NUMBER: usize>(stages: usize, is_multicast: bool) -> Self {
        let ring = Self {
            stages: stages as u32,
            is_shared: is_multicast && cluster::size() > 1,
            barriers: shared::<_, [Self; NUMBER]>(),
            words: shared::<_, [Self; NUMBER]>(),
            held: Cell::new(0),
        };
        if let Some([filled, freed]) = ring.own_barriers() {
            filled.open(ring.arrivals(Side::Fill));
            freed.open(ring.arrivals(Side::Free));
        }
        if thread::rank() < 2 {
            ring.words[thread::rank()].store(u32::MAX, Relaxed);
        }
        ring
    }

    /// Follows a barrier that all sides have come to.
    #[inline(always)]
    #[track_caller]
    pub fn close(&self) {
        if let Some([filled, freed]) = self.own_barriers() {
            filled.close();
            freed.close();
        }
        if self.is_shared {
            let [own, first] =
                [self.words, cluster::peer(self.words, 0)].map(|it| it[2].load(Relaxed));
            assert!(
                own == first,
                "the blocks of a cluster have loaded different tiles by multicast"
            );
        }
    }

    #[inline(always)]
    fn own_barriers(&self) -> Option<&'static [Barrier; 2]> {
        self.barriers.get(thread::rank()).filter(|_| thread::rank() < self.stages as usize)
    }

    #[inline(always)]
    pub fn is_shared(&self) -> bool {
        self.is_shared
    }

    /// Without an engine, each block loads whole tiles for itself.
    #[inline(always)]
    pub fn is_multicast(&self) -> bool {
        self.is_shared && has_engine()
    }

    #[inline(always)]
    fn arrivals(&self, side: Side) -> u32 {
        let consumers = block::threads().saturating_sub(THREADS).max(THREADS);
        (match side {
            Side::Fill => 1,
            Side::Free if self.is_multicast() => consumers / warp::size() * cluster::size(),
            Side::Free if has_engine() => consumers / warp::size(),
            Side::Free => consumers,
        }) as u32
    }

    #[inline(always)]
    pub fn barrier(&self, stage: u32, side: Side) -> &'static Barrier {
        &self.barriers[stage as usize % MAX_STAGES][side as usize]
    }

    /// Moves `cursor` on, and returns where it was.
    #[inline(always)]
    pub fn advance(&self, cursor: &mut Cursor) -> Cursor {
        let (old, next) = (*cursor, cursor.stage.wrapping_add(1));
        let wraps = next >= self.stages;
        *cursor = Cursor {
            stage: if wraps { 0 } else { next },
            round: old.round.wrapping_add(wraps.into()),
        };
        old
    }

    /// How many stages come before `cursor`. A count that has wrapped would make a wait give up.
    #[inline(always)]
    fn count(&self, Cursor { stage, round }: Cursor) -> u32 {
        (round.min(1 << 27) * self.stages) + stage
    }

    /// Whether `side` has done `stage` in so many `rounds`. Asking this first spares most waits their set-up.
    #[inline(always)]
    pub fn has_done(&self, side: Side, stage: u32, rounds: u32) -> bool {
        self.barrier(stage, side).has_ended(rounds, self.arrivals(side))
    }

    /// Waits until `side` has done `stage` in so many `rounds`, or returns false if it never will.
    #[inline(always)]
    pub fn wait(&self, side: Side, stage: u32, rounds: u32) -> bool {
        self.barrier(stage, side).wait((rounds, self.arrivals(side)), || {
            let wanted = self.count(Cursor { stage, round: rounds.saturating_sub(1) });
            (self.words[side as usize].load(Relaxed) <= wanted)
                | (self.held.get() >> stage & 1 == 1)
        })
    }

    /// Tells the other side that `side` has ended at `cursor`.
    #[inline(always)]
    pub fn end(&self, side: Side, cursor: Cursor) {
        let count = if cursor.round < 1 << 27 { self.count(cursor) } else { u32::MAX };
        let tell = |limit: &AtomicU32| _ = limit.fetch_min(count, Relaxed);
        match self.is_multicast() {
            true => cluster::for_each_copy(&self.words[side as usize], tell),
            false => tell(&self.words[side as usize]),
        }
    }

    #[inline(always)]
    pub fn note_corners(&self, digest: u32) {
        self.words[2].store(digest, Relaxed);
    }

    /// Has a consumer's threads arrive, once none of them reads `stage` any more.
    #[inline(always)]
    pub fn free(&self, stage: u32) {
        self.held.set(self.held.get() & !(1 << (stage % 32)));
        let (barrier, lane) = (self.barrier(stage, Side::Free), warp::lane());
        if self.is_multicast() {
            let (rank, has_peer) = ((lane % cluster::size()) as u32, lane < cluster::size());
            // SAFETY: that block's barrier is open until this one's roles have ended.
            unsafe { named!("barrier_arrive_in", barrier.address(), rank, u32::from(has_peer)) }
        } else {
            barrier.arrive_if(!has_engine() || lane == 0);
        }
    }
}
