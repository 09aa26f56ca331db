//! Tiles on their way from a warpgroup to a buffer.

use super::Stage;
use crate::hint::unroll_fully;
use crate::kernel::native::named;
use crate::kernel::tensor_map::has_engine;
use crate::kernel::warpgroup::Sum;
use crate::warpgroup::{self, Accumulator, Rounded, Warpgroup};
use crate::{Corner, Pod, SharedTile, TensorMapMut};

/// Stores tiles through stages of a warpgroup's own, while its threads go on. A drop waits for the stages.
///
/// Two tiles that overlap in the matrix are a race, even if one outbox stores both.
#[derive(Debug)]
pub struct Outbox<'r, T, const ROWS: usize, const COLUMNS: usize> {
    group: Warpgroup<'r>,
    map: TensorMapMut<'r, T, ROWS, COLUMNS>,
    stages: &'r [Stage<T, ROWS, COLUMNS>],
    next: usize,
}

impl<'r, T: Pod, const ROWS: usize, const COLUMNS: usize> Outbox<'r, T, ROWS, COLUMNS> {
    /// No other outbox or pipeline may use the `stages` meanwhile.
    ///
    /// # Panics
    ///
    /// If there are none.
    #[inline(always)]
    #[track_caller]
    pub fn new(
        group: Warpgroup<'r>,
        map: TensorMapMut<'r, T, ROWS, COLUMNS>,
        stages: &'r [Stage<T, ROWS, COLUMNS>],
    ) -> Self {
        assert!(!stages.is_empty(), "an outbox needs a stage");
        Self { group, map, stages, next: 0 }
    }

    /// Waits for a free stage, has each thread run `write` on it, and starts to copy it to `corner`.
    ///
    /// # Panics
    ///
    /// If the corner is negative, or not aligned.
    #[inline(always)]
    #[track_caller]
    pub fn send(
        &mut self,
        corner: impl Into<Corner>,
        write: impl FnOnce(&SharedTile<T, ROWS, COLUMNS>),
    ) {
        let (corner, tile) =
            (corner.into().checked::<T>(), &self.stages[self.next % self.stages.len()].0);
        assert!(corner[0] | corner[1] | corner[2] >= 0, "a store cannot start before its matrix");
        self.next = (self.next + 1) % self.stages.len();
        self.await_stages(self.stages.len() - 1);
        self.group.sync();
        write(tile);
        self.group.sync();
        if !has_engine() {
            self.map.store(self.group, tile, corner);
        } else if self.group.rank() == 0 {
            // SAFETY: there is an engine, and the corner has been checked.
            unsafe { self.map.start_store(tile, corner) };
        }
    }
}

impl<T, const ROWS: usize, const COLUMNS: usize> Outbox<'_, T, ROWS, COLUMNS> {
    /// Waits until the engine has read all but so many of the newest.
    #[inline(always)]
    fn await_stages(&self, pending: usize) {
        if has_engine() && self.group.rank() == 0 {
            // SAFETY: the operation takes any count.
            unsafe { named!("wait_for_stores", pending as u32) }
        }
    }
}

impl<T: Pod, const COLUMNS: usize> Outbox<'_, T, { warpgroup::ROWS }, COLUMNS> {
    /// Sends `sums` to `corner`, as one tile or several side by side.
    #[inline(always)]
    #[track_caller]
    pub fn store<S: Sum, const ALL: usize>(
        &mut self,
        corner: impl Into<Corner>,
        sums: &Accumulator<S, ALL>,
    ) where
        T: Rounded<S>,
    {
        self.store_with(corner, sums, |_, _, sum| sum);
    }

    /// Like [`store`](Self::store), but sends `change(row, column, sum)` for each sum.
    ///
    /// That takes fewer registers than [`Accumulator::map`], and each tile leaves while the next is worked out.
    #[inline(always)]
    #[track_caller]
    pub fn store_with<S: Sum, R: Sum, const ALL: usize>(
        &mut self,
        corner: impl Into<Corner>,
        sums: &Accumulator<S, ALL>,
        mut change: impl FnMut(usize, usize, S) -> R,
    ) where
        T: Rounded<R>,
    {
        const { assert!(ALL.is_multiple_of(COLUMNS), "the sums must fill whole tiles of the outbox") };
        let corner = corner.into();
        for tile in 0..ALL / COLUMNS {
            unroll_fully();
            // A store to the stage would hold up the loads of any later `change`.
            let changed = sums.map_part::<R, COLUMNS>(tile * COLUMNS, &mut change);
            self.send(
                corner.shifted(tile * COLUMNS),
                #[inline(always)]
                |stage| changed.store_part(tile * COLUMNS, stage),
            );
        }
    }
}

impl<T, const ROWS: usize, const COLUMNS: usize> Drop for Outbox<'_, T, ROWS, COLUMNS> {
    #[inline(always)]
    fn drop(&mut self) {
        self.await_stages(0);
    }
}
