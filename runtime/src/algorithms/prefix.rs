//! Tells each warp the total of all elements before its span, in one pass over them if it can.
//!
//! Each block publishes its tile's total as a leaf of a tree with 32 children to a node, and whichever
//! completes a node publishes that too. A tile's prefix is made of the nodes to the left of its path
//! to the root, so the grouping does not depend on timing.
//!
//! No block depends on another's progress. One that has waited too long for a node, because the
//! device has not started that block or it has panicked, asks for a second pass and ends.

use core::cell::Cell;
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Relaxed;

use super::lanes::{fold_first, join, join_any, strided, warps};
use super::tuning::{BLOCKS, PATIENCE, PAUSE, THREADS};
use super::words;
use crate::warp::{self, Exchange};
use crate::{Buffer, DeviceKind, Grid, Queue, Result, Slot, block, grid, shared, thread};

const CHILDREN: usize = 32;
const LEVEL_BITS: usize = CHILDREN.ilog2() as usize;
const MAX_LEVELS: usize = 7;

/// The cells that open the tree, for the request of a second pass, and each family, for its count.
const HEADER: usize = 4;

/// Marks a word as published. It is in the same cell, so no fence is needed.
const PUBLISHED: u64 = 1 << 32;

/// What a launch does, as the bits below, and the number of tiles.
pub type Pass = (u32, u32);
const PUBLISH: u32 = 1;
const FINISH: u32 = 2;
const IF_ASKED: u32 = 4;

/// Makes the tree for so many `tiles`, and calls `launch` for each pass.
pub fn run<A: Exchange<Form>, Form>(
    queue: &impl Queue,
    tiles: usize,
    mut launch: impl FnMut(Grid, &mut Buffer<u64>, Pass) -> Result<()>,
) -> Result<()> {
    let (count, info) =
        (tiles.try_into().expect("no device holds 2³² tiles"), queue.device().info());
    let families = (tiles.next_power_of_two() + tiles) / CHILDREN + 1;
    let mut tree = queue.scratch(HEADER + families * family_cells::<A, Form>())?;
    // AMD's grids have fewer than 2³² threads.
    let all = Grid::new(tiles.min(1 << 23), THREADS);
    if tiles > CHILDREN {
        queue.zero(&mut tree)?;
        if matches!(info.kind(), DeviceKind::Cuda | DeviceKind::Hip) || info.is_checker() {
            launch(all, &mut tree, (PUBLISH | FINISH, count))?;
            let few = Grid::new(tiles.min(BLOCKS / 4), THREADS);
            return launch(few, &mut tree, (FINISH | IF_ASKED, count));
        }
    }
    if tiles > 1 {
        launch(all, &mut tree, (PUBLISH, count))?;
    }
    launch(all, &mut tree, (FINISH, count))
}

/// The cells of a node's children. Each word of theirs has a row.
#[inline(always)]
fn family_cells<A: Exchange<Form>, Form>() -> usize {
    HEADER + CHILDREN * words::count::<A, Form>()
}

/// The number of the node above `tile` on a `level`.
#[inline(always)]
fn node(tile: usize, level: usize) -> usize {
    tile >> (LEVEL_BITS * level)
}

/// A kernel's view of the tree.
#[derive(Clone, Copy)]
pub struct Tree<'a> {
    cells: &'a [AtomicU64],
    pass: u32,
    pub tiles: usize,
}

impl<'a> Tree<'a> {
    #[inline(always)]
    pub fn new(cells: &'a [AtomicU64], (pass, tiles): Pass) -> Self {
        Self { cells, pass, tiles: tiles as usize }
    }

    /// The tiles of this block.
    #[inline(always)]
    pub fn own_tiles(self) -> impl Iterator<Item = usize> {
        let is_needless = self.pass & IF_ASKED != 0 && !self.is_given_up();
        strided(block::index().x, if is_needless { 0 } else { self.tiles }, grid::dim().x)
    }

    /// What precedes this warp's span, or `None` if this pass has no more to do for the tile.
    ///
    /// The whole block calls it. A warp `is_real` if it has an element, and its `total` counts only
    /// if a real warp follows. It runs `meanwhile` in the time that the earlier tiles take to publish.
    #[inline(always)]
    pub fn before_warp<A: Exchange<Form>, Form>(
        self,
        tile: usize,
        (total, is_real): (A, bool),
        combine: impl Fn(A, A) -> A + Copy,
        meanwhile: impl FnOnce(),
    ) -> Option<Option<A>> {
        let totals = shared!([A::Cells; THREADS / 32]);
        let (lefts, found) = (shared!([A::Cells; MAX_LEVELS]), shared!([Slot<u32>; MAX_LEVELS]));
        // Above these levels, the path has nothing to its left.
        let bits = u32::BITS - (tile as u32).leading_zeros();
        let levels =
            if self.pass & FINISH == 0 { 0 } else { bits.div_ceil(LEVEL_BITS as u32) as usize };
        let siblings = |level: usize| node(tile, level) % CHILDREN;
        if warp::lane() == 0 {
            total.store(&totals[warp::index()]);
        }
        block::sync();

        let mut within = None;
        for other in 0..warps() - 1 {
            if is_real && other < warp::index() {
                within = Some(join(within, A::load(&totals[other]), combine));
            }
        }
        if self.pass & PUBLISH != 0 && warp::index() == warps() - 1 && tile + 1 < self.tiles {
            self.publish(tile, join(within, total, combine), combine);
        }
        meanwhile();
        for level in strided(warp::index(), levels, warps()) {
            let patience = if self.pass & PUBLISH == 0 { 0 } else { PATIENCE };
            let family = self.family::<A, Form>(tile, level);
            let left = self.children(family, siblings(level), Some(patience), combine);
            if warp::lane() == 0 {
                left.unwrap_or(total).store(&lefts[level]);
                found[level].set(left.is_some().into());
            }
        }
        block::sync();

        let mut before = None;
        for level in (0..levels).rev() {
            crate::hint::unroll::<1>();
            if found[level].get() == 0 {
                return None;
            } else if siblings(level) > 0 {
                before = Some(join(before, A::load(&lefts[level]), combine));
            }
        }
        (self.pass & FINISH != 0).then(|| join_any(before, within, combine))
    }

    /// Has one warp publish a leaf, and each node that this completes.
    #[inline(always)]
    fn publish<A: Exchange<Form>, Form>(
        self,
        tile: usize,
        mut total: A,
        combine: impl Fn(A, A) -> A + Copy,
    ) {
        for level in 0..MAX_LEVELS {
            crate::hint::unroll::<1>();
            let family = self.family::<A, Form>(tile, level);
            let is_needed = node(tile, level + 1) < node(self.tiles - 1, level + 1);
            let mut is_last = false;
            if warp::lane() == 0 {
                let own = HEADER + node(tile, level) % CHILDREN;
                words::store(total, |n, word| {
                    family[own + n * CHILDREN].store(PUBLISHED | u64::from(word), Relaxed);
                });
                is_last = is_needed && family[0].fetch_add(1, Relaxed) == CHILDREN as u64 - 1;
            }
            if !warp::any(is_last) {
                return;
            }
            // Each child was stored before it was counted, so this waits for memory and not for a block.
            total = self.children(family, CHILDREN, None, combine).unwrap_or(total);
        }
    }

    /// The cells of the node above `tile` on a `level`, and of its siblings. They lie as in a heap.
    #[inline(always)]
    fn family<A: Exchange<Form>, Form>(self, tile: usize, level: usize) -> &'a [AtomicU64] {
        let (number, len) =
            (node(self.tiles.next_power_of_two() + tile, level + 1), family_cells::<A, Form>());
        &self.cells[HEADER + number * len..][..len]
    }

    /// Has one warp combine the first `count` of a `family`, unless it runs out of `patience`.
    #[inline(always)]
    fn children<A: Exchange<Form>, Form>(
        self,
        family: &[AtomicU64],
        count: usize,
        patience: Option<u32>,
        combine: impl Fn(A, A) -> A,
    ) -> Option<A> {
        let (own, mut tries) = (HEADER + warp::lane() % CHILDREN, 0_u32);
        loop {
            let (mut child, marks) = (A::blank(), Cell::new(PUBLISHED));
            if warp::lane() < count {
                child = words::load(|n| {
                    let cell = family[own + n * CHILDREN].load(Relaxed);
                    marks.set(marks.get() & cell);
                    cell as u32
                });
            }
            if warp::all(marks.get() != 0) {
                return Some(fold_first(child, count, combine));
            }
            if let Some(patience) = patience
                && (tries >= patience || tries % 32 == 31 && warp::any(self.is_given_up()))
            {
                self.cells[0].store(1, Relaxed);
                return None;
            }
            tries = tries.wrapping_add(1);
            thread::nanosleep(PAUSE);
        }
    }

    #[inline(always)]
    fn is_given_up(self) -> bool {
        self.cells[0].load(Relaxed) != 0
    }
}
