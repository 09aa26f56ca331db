//! A stable sort by any comparison. Each block sorts a tile, and each later launch merges pairs of runs.
//!
//! No element leaves its segment, so a merge changes only the segment that lies across its middle.

use core::cmp::Ordering;
use core::ops::Range;

use super::lanes::{strided, window};
use super::merge_path::{MAX_ITEMS, Runs};
use super::tuning::{self, THREADS};
use super::{Element, Index, Sendable, SortKey};
use crate::hint::{unroll, unroll_fully};
use crate::prelude::*;
use crate::{Pod, Queue, Result};

/// Where in the left run a tile's elements start, and the start and the end of those that may move.
type Split = [usize; 3];

/// Sorts by `compare`, as `slice::sort_by` does. Equal elements stay in their order.
///
/// If `compare` is not a total order, the result is some order of the elements, or a fault.
pub fn sort_by<T: Element>(
    queue: &impl Queue,
    values: &mut DeviceSlice<T>,
    compare: impl Fn(&T, &T) -> Ordering + Sendable,
) -> Result<()> {
    run::<T, u32, false>(queue, values, &queue.scratch(0)?, compare)
}

/// Sorts the keys of each segment `offsets[i]..offsets[i + 1]`, and leaves any others where they are.
///
/// Offsets that fall, or that pass the end of `keys`, are a fault.
pub fn segmented_sort<K: SortKey, I: Index>(
    queue: &impl Queue,
    keys: &mut DeviceSlice<K>,
    offsets: &DeviceSlice<I>,
) -> Result<()> {
    segmented_sort_by(queue, keys, offsets, compare_keys)
}

/// Like [`segmented_sort`], in the order of [`sort_by`].
pub fn segmented_sort_by<T: Element, I: Index>(
    queue: &impl Queue,
    values: &mut DeviceSlice<T>,
    offsets: &DeviceSlice<I>,
    compare: impl Fn(&T, &T) -> Ordering + Sendable,
) -> Result<()> {
    run::<T, I, true>(queue, values, offsets, compare)
}

#[inline(always)]
fn compare_keys<K: SortKey>(left: &K, right: &K) -> Ordering {
    left.ordered().cmp(&right.ordered())
}

fn run<T: Element, I: Index, const HAS_SEGMENTS: bool>(
    queue: &impl Queue,
    values: &mut DeviceSlice<T>,
    offsets: &DeviceSlice<I>,
    compare: impl Fn(&T, &T) -> Ordering + Sendable,
) -> Result<()> {
    let tile = tuning::merge::<T>() * THREADS;
    let tiles = values.len().div_ceil(tile).max(1);
    let merges = tiles.next_power_of_two().ilog2();
    let mut spare = queue.scratch(if merges > 0 { values.len() } else { 0 })?;
    let mut splits = queue.scratch(if merges > 0 { tiles } else { 0 })?;
    let grid = Grid::new(tiles, THREADS).shared_bytes(tile * size_of::<T>());
    let is_to_spare = merges % 2 == 1;
    sort_tiles::<T, I, HAS_SEGMENTS>::launch(
        queue,
        grid,
        values,
        &mut spare,
        is_to_spare,
        offsets,
        compare,
    )?;
    let (mut from, mut to) =
        if is_to_spare { (&mut *spare, values) } else { (values, &mut *spare) };
    for round in 1..=merges {
        find_splits::<T, I, HAS_SEGMENTS>::launch(
            queue,
            Grid::cover(tiles),
            from,
            offsets,
            &mut splits,
            round,
            compare,
        )?;
        merge_tiles::<T, HAS_SEGMENTS>::launch(queue, grid, from, to, &splits, round, compare)?;
        (from, to) = (to, from);
    }
    Ok(())
}

/// The segment that holds the elements on both sides of `place`, or else an empty range.
#[inline(always)]
fn across<I: Index>(offsets: &[I], place: usize) -> Range<usize> {
    let next = offsets.partition_point(|offset| offset.to_usize() < place);
    match (offsets.get(next.wrapping_sub(1)), offsets.get(next)) {
        (Some(start), Some(end)) => start.to_usize()..end.to_usize(),
        _ => place..place,
    }
}

/// The two runs that become one of 2^`round` tiles, with this `tile` among them.
#[inline(always)]
fn runs_around<T>(tile: usize, round: u32, len: usize) -> Runs<usize> {
    let size = const { tuning::merge::<T>() } * THREADS;
    let (start, width) = ((tile >> round << round) * size, size << (round - 1));
    let middle = len.min(start + width);
    Runs { start, middle, end: len.min(middle + width), moving: None }
}

/// Has the block fill `staged` with the `count` elements that `at` gives, and then with zeros.
#[inline(always)]
fn stage<T: Pod>(staged: &[Slot<T>], count: u32, at: impl Fn(u32) -> T) {
    let (mut own, items) = ([T::zeroed(); MAX_ITEMS], staged.len() / THREADS);
    for n in 0..items {
        unroll_fully();
        let slot = (n * THREADS + thread::rank()) as u32;
        if slot < count {
            own[n] = at(slot);
        }
    }
    for n in 0..items {
        unroll_fully();
        staged[n * THREADS + thread::rank()].set(own[n]);
    }
    block::sync();
}

/// Has the block copy `staged` to its own tile of `output`.
#[inline(always)]
fn unstage<T: Pod>(staged: &[Slot<T>], output: &[Slot<T>]) {
    let own = window(output, block::index().x * staged.len() + thread::rank(), staged.len());
    for n in 0..staged.len() / THREADS {
        unroll_fully();
        if let Some(cell) = own.get(n * THREADS) {
            cell.set(staged[n * THREADS + thread::rank()].get());
        }
    }
}

#[kernel(block = THREADS)]
fn sort_tiles<T: Pod, I: Pod + Index, const HAS_SEGMENTS: bool>(
    values: &[Slot<T>],
    spare: &[Slot<T>],
    is_to_spare: bool,
    offsets: &[I],
    compare: impl Fn(&T, &T) -> Ordering,
) {
    let (items, rank) = (const { tuning::merge::<T>() }, thread::rank());
    let staged = &block::dynamic_shared::<Slot<T>>()[..items * THREADS];
    let (first, is_less) = (block::index().x * staged.len(), |a, b| compare(&a, &b).is_lt());
    let tile = window(values, first, staged.len());
    let (count, mut near) = (tile.len() as u32, offsets);
    if HAS_SEGMENTS {
        for i in strided(thread::global_index(), offsets.len(), grid::threads()) {
            let next = offsets.get(i + 1).map_or(values.len(), |next| next.to_usize());
            assert!(offsets[i].to_usize() <= next, "`offsets` fall, or pass the end of the input");
        }
        let next = |place| offsets.partition_point(|offset: &I| offset.to_usize() < place);
        let end = offsets.len().min(next(first + tile.len()) + 1);
        near = &offsets[next(first).saturating_sub(1)..end];
    }
    stage(staged, count, |slot| tile[slot as usize].get());

    let may_swap = |slot: usize| {
        slot < tile.len() && (!HAS_SEGMENTS || across(near, first + slot).contains(&(first + slot)))
    };
    sort_few(&staged[rank * items..][..items], |n| may_swap(rank * items + n), is_less);
    block::sync();
    for level in 0..THREADS.ilog2() {
        unroll::<1>();
        let (lead, width) = (rank as u32 >> (level + 1) << (level + 1), (items as u32) << level);
        let start = count.min(lead * items as u32);
        let middle = count.min(start + width);
        let in_tile = |place: usize| place.saturating_sub(first).min(tile.len()) as u32;
        let segment = HAS_SEGMENTS.then(|| across(near, first + middle as usize));
        let moving = segment.map(|it| in_tile(it.start)..in_tile(it.end));
        Runs { start, middle, end: count.min(middle + width), moving }
            .merge(staged, items, is_less);
    }
    unstage(staged, if is_to_spare { spare } else { values });
}

/// These searches wait for memory at each step, which a block that merges should not.
#[kernel(block = 64)]
fn find_splits<T: Pod, I: Pod + Index, const HAS_SEGMENTS: bool>(
    values: &[T],
    offsets: &[I],
    splits: Disjoint<Split>,
    round: u32,
    compare: impl Fn(&T, &T) -> Ordering,
) {
    for (tile, split) in splits {
        let mut runs = runs_around::<T>(tile, round, values.len());
        runs.moving = HAS_SEGMENTS.then(|| across(offsets, runs.middle));
        let first = tile * const { tuning::merge::<T>() } * THREADS;
        let left = runs.left_end(first, |i| values[i], |a, b| compare(&a, &b).is_lt());
        let moving = runs.moving.unwrap_or_default();
        *split = [left, moving.start, moving.end];
    }
}

/// Leaves sorted runs of 2^`round` tiles.
#[kernel(block = THREADS)]
fn merge_tiles<T: Pod, const HAS_SEGMENTS: bool>(
    from: &[T],
    to: &[Slot<T>],
    splits: &[Split],
    round: u32,
    compare: impl Fn(&T, &T) -> Ordering,
) {
    let (items, tile) = (const { tuning::merge::<T>() }, block::index().x);
    let staged = &block::dynamic_shared::<Slot<T>>()[..items * THREADS];
    let (first, runs) = (tile * staged.len(), runs_around::<T>(tile, round, from.len()));
    let (count, [left, start, end]) = (staged.len().min(from.len() - first), splits[tile]);
    let left_end = if first + count < runs.end { splits[tile + 1][0] } else { runs.middle };
    assert!(left <= left_end && left_end - left <= count, "the comparison is not a total order");

    // The tile is `split` elements of the left run, and then some of the right one.
    let (split, right) = (left_end - left, runs.middle + first - left);
    let sources = [left, right - split].map(|start| &from[start..][..count]);
    stage(staged, count as u32, |slot| {
        (if slot < split as u32 { sources[0] } else { sources[1] })[slot as usize]
    });
    let moving = HAS_SEGMENTS.then(|| {
        start.saturating_sub(left).min(split) as u32
            ..(split + end.saturating_sub(right).min(count - split)) as u32
    });
    let runs = Runs { start: 0, middle: split as u32, end: count as u32, moving };
    runs.merge(staged, items, |a, b| compare(&a, &b).is_lt());
    unstage(staged, to);
}

/// Has one thread sort `cells` by swapping neighbours, where the second one `may_swap`.
#[inline(always)]
fn sort_few<T: Pod>(
    cells: &[Slot<T>],
    may_swap: impl Fn(usize) -> bool,
    is_less: impl Fn(T, T) -> bool,
) {
    let (mut own, mut allowed) = ([T::zeroed(); MAX_ITEMS], 0_u32);
    for n in 1..cells.len() {
        unroll::<1>();
        allowed |= u32::from(may_swap(n)) << n;
    }
    for n in 0..cells.len() {
        unroll_fully();
        own[n] = cells[n].get();
    }
    for _ in 0..cells.len().div_ceil(2) {
        unroll::<1>();
        for step in 1..cells.len() {
            unroll_fully();
            // The odd places come first, and then the even ones.
            let n = if 2 * step <= cells.len() { 2 * step - 1 } else { 2 * step + 1 - cells.len() };
            if allowed >> n & 1 == 1 && is_less(own[n], own[n - 1]) {
                (own[n - 1], own[n]) = (own[n], own[n - 1]);
            }
        }
    }
    for n in 0..cells.len() {
        unroll_fully();
        cells[n].set(own[n]);
    }
}
