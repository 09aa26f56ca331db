//! The producer's end of a pipeline, and the consumers'.

use core::fmt;
use core::hint::cold_path;
use core::mem::ManuallyDrop;
use core::ops::Deref;

use super::Stage;
use super::ring::{Cursor, Ring, Side};
use crate::kernel::native::named;
use crate::kernel::tensor_map::has_engine;
use crate::kernel::warpgroup::{Factor, Holder, Source, fence_for_engine, is_hopper};
use crate::warpgroup::{self, Half, Left, Part, Right, Warpgroup};
use crate::{Corner, Pod, SharedTile, TensorMap, warp};

/// What both ends have.
struct End<'p, T, const ROWS: usize, const COLUMNS: usize> {
    group: Warpgroup<'p>,
    ring: &'p Ring,
    stages: &'p [Stage<T, ROWS, COLUMNS>],
    cursor: Cursor,
}

impl<'p, T, const ROWS: usize, const COLUMNS: usize> End<'p, T, ROWS, COLUMNS> {
    #[inline(always)]
    fn next(&mut self) -> (Cursor, &'p SharedTile<T, ROWS, COLUMNS>) {
        let cursor = self.ring.advance(&mut self.cursor);
        // SAFETY: the ring has as many stages, and wraps at their end.
        (cursor, &unsafe { self.stages.get_unchecked(cursor.stage as usize) }.0)
    }
}

/// The producer's end of a pipeline. All threads of its warpgroup must make the same calls.
pub struct Sender<'p, T, const ROWS: usize, const COLUMNS: usize> {
    end: End<'p, T, ROWS, COLUMNS>,
    digest: u32,
}

impl<'p, T: Pod, const ROWS: usize, const COLUMNS: usize> Sender<'p, T, ROWS, COLUMNS> {
    #[inline(always)]
    pub(super) fn new(
        group: Warpgroup<'p>,
        ring: &'p Ring,
        stages: &'p [Stage<T, ROWS, COLUMNS>],
    ) -> Self {
        Self { end: End { group, ring, stages, cursor: Cursor::default() }, digest: 0 }
    }

    /// Waits for a free stage, and starts to copy the tile at `corner` of `map` there.
    ///
    /// # Panics
    ///
    /// If the corner is not aligned, or if the consumers have ended and no stage will be free.
    #[inline(always)]
    #[track_caller]
    pub fn load(&mut self, map: TensorMap<'_, T, ROWS, COLUMNS>, corner: impl Into<Corner>) {
        let (End { group, ring, .. }, corner) = (&self.end, corner.into().checked::<T>());
        let (group, ring) = (*group, *ring);
        let [matrix, row, byte] = corner.map(i32::cast_unsigned);
        let place = matrix.wrapping_mul(0x85eb_ca6b) ^ row.wrapping_mul(0xc2b2_ae35) ^ !byte;
        self.digest = (self.digest ^ place).wrapping_mul(0x9e37_79b1).rotate_left(13);
        if !has_engine() {
            return self.fill(
                #[inline(always)]
                |tile| map.load(group, tile, corner),
            );
        }
        let (cursor, tile) = self.end.next();
        // The other threads run ahead, until they next meet this one.
        if group.rank() == 0 {
            self.await_free(cursor);
            let full = ring.barrier(cursor.stage, Side::Fill).address();
            // SAFETY: the stage is free in each block that it goes to, and has so many bytes.
            unsafe {
                let is_elected: u32 = named!("elect_first");
                if is_elected != 0 {
                    let () =
                        named!("barrier_expect", full, (ROWS * COLUMNS * size_of::<T>()) as u32);
                    map.start_load(tile, corner, (full, ring.is_multicast()));
                }
            }
        }
    }

    /// Waits for a free stage, and sends it once each of the producer's threads has run `write` on it.
    ///
    /// # Panics
    ///
    /// If the consumers have ended and no stage will be free.
    #[inline(always)]
    #[track_caller]
    pub fn fill(&mut self, write: impl FnOnce(&SharedTile<T, ROWS, COLUMNS>)) {
        let ((cursor, tile), group) = (self.end.next(), self.end.group);
        if group.rank() == 0 || !has_engine() {
            self.await_free(cursor);
        }
        if has_engine() {
            group.sync();
        }
        write(tile);
        group.sync();
        self.end.ring.barrier(cursor.stage, Side::Fill).arrive_if(group.rank() == 0);
    }

    #[inline(always)]
    #[track_caller]
    fn await_free(&self, Cursor { stage, round }: Cursor) {
        if !self.end.ring.has_done(Side::Free, stage, round) {
            cold_path();
            let is_free = self.end.ring.wait(Side::Free, stage, round);
            assert!(is_free, "the producer waits for a stage that the consumers will not free");
        }
    }

    /// Waits until each copy has arrived, as the barriers are about to close.
    #[inline(always)]
    #[track_caller]
    pub(super) fn finish(&self) {
        let End { group, ring, cursor, .. } = self.end;
        if group.rank() == 0 {
            ring.end(Side::Fill, cursor);
            if ring.is_shared() {
                ring.note_corners(self.digest);
            }
            for stage in 0..if has_engine() { ring.stages } else { 0 } {
                crate::hint::unroll::<1>();
                let rounds = cursor.round.wrapping_add((stage < cursor.stage).into());
                let has_arrived = ring.wait(Side::Fill, stage, rounds);
                assert!(
                    has_arrived,
                    "the blocks of a cluster have loaded different tiles by multicast"
                );
            }
        }
    }
}

/// A consumer's end of a pipeline. Each consumer gets every tile, in the order in which they were sent.
pub struct Receiver<'p, T, const ROWS: usize, const COLUMNS: usize>(End<'p, T, ROWS, COLUMNS>);

impl<'p, T: Pod, const ROWS: usize, const COLUMNS: usize> Receiver<'p, T, ROWS, COLUMNS> {
    #[inline(always)]
    pub(super) fn new(
        group: Warpgroup<'p>,
        ring: &'p Ring,
        stages: &'p [Stage<T, ROWS, COLUMNS>],
    ) -> Self {
        Self(End { group, ring, stages, cursor: Cursor::default() })
    }

    /// Waits until the next stage is full.
    ///
    /// # Panics
    ///
    /// If it never will be: the producer has ended, or this consumer still holds that stage.
    #[inline(always)]
    #[track_caller]
    pub fn wait(&mut self) -> Full<'p, T, ROWS, COLUMNS> {
        let ((Cursor { stage, round }, tile), ring) = (self.0.next(), self.0.ring);
        let rounds = round.wrapping_add(1);
        if !in_all_lanes(ring.has_done(Side::Fill, stage, rounds)) {
            cold_path();
            assert!(
                in_all_lanes(ring.wait(Side::Fill, stage, rounds)),
                "a consumer waits for a tile that the producer does not send, or whose stage it still holds"
            );
        }
        ring.held.set(ring.held.get() | 1 << (stage % 32));
        Full { tile, ring, stage }
    }

    #[inline(always)]
    pub(super) fn finish(&self) {
        let End { group, ring, cursor, .. } = self.0;
        if group.rank() == 0 {
            ring.end(Side::Free, cursor);
        }
    }
}

/// On Hopper a product may be in flight, and only a whole warp can wait for that before it ends.
#[inline(always)]
#[track_caller]
fn in_all_lanes(holds: bool) -> bool {
    if is_hopper() { warp::all(holds) } else { holds }
}

/// A stage that is full, as a [`SharedTile`]. The producer gets it back when each consumer has dropped it.
pub struct Full<'p, T, const ROWS: usize, const COLUMNS: usize> {
    tile: &'p SharedTile<T, ROWS, COLUMNS>,
    ring: &'p Ring,
    stage: u32,
}

impl<T: Pod, const R: usize, const C: usize> Full<'_, T, R, C> {
    /// Like [`SharedTile::part`]. The part holds the stage, and so does a product of it.
    #[inline(always)]
    #[track_caller]
    pub fn part<const ROWS: usize, const COLUMNS: usize>(
        self,
        row: usize,
        column: usize,
    ) -> Part<Self, T, ROWS, COLUMNS, false> {
        const { assert!(ROWS <= R && COLUMNS <= C, "the part is larger than its tile") };
        let tile = self.tile;
        // SAFETY: the part fits, and the stage outlasts the pipeline.
        unsafe { Part::new(self, tile, (row, column)) }
    }

    /// Like [`SharedTile::transposed`]. The result holds the stage.
    #[inline(always)]
    pub fn transposed(self) -> Part<Self, T, C, R, true> {
        self.part(0, 0).transposed()
    }
}

impl<T, const ROWS: usize, const COLUMNS: usize> Deref for Full<'_, T, ROWS, COLUMNS> {
    type Target = SharedTile<T, ROWS, COLUMNS>;

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        self.tile
    }
}

impl<T, const ROWS: usize, const COLUMNS: usize> Drop for Full<'_, T, ROWS, COLUMNS> {
    #[inline(always)]
    fn drop(&mut self) {
        // One lane arrives for its warp.
        if has_engine() {
            fence_for_engine();
            warp::sync();
        }
        self.ring.free(self.stage);
    }
}

impl<T, const ROWS: usize, const COLUMNS: usize> Holder for Full<'_, T, ROWS, COLUMNS> {
    #[inline(always)]
    fn release(self) {
        // There, a product has come after a barrier of the group, and its wait is the whole warp's.
        if is_hopper() {
            let full = ManuallyDrop::new(self);
            full.ring.free(full.stage);
        }
    }
}

impl<T: Pod, const ROWS: usize, const COLUMNS: usize> Factor for Full<'_, T, ROWS, COLUMNS> {
    #[inline(always)]
    fn source(&self) -> Source<'_> {
        self.tile.source()
    }
}

impl<T: Pod, const C: usize> Left<T, C> for Full<'_, T, { warpgroup::ROWS }, C> {}
impl<T: Half, const R: usize, const C: usize> Right<T, R, C> for Full<'_, T, R, C> {}

macro_rules! debug {
    ($($name:ident)*) => {$(
        impl<T, const ROWS: usize, const COLUMNS: usize> fmt::Debug for $name<'_, T, ROWS, COLUMNS> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($name)).finish_non_exhaustive()
            }
        }
    )*};
}

debug!(Sender Receiver Full);
