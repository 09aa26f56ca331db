//! Keeping some elements, in their order.

use super::lanes::{Shape, count_below, window};
use super::prefix::{self, Pass, Tree};
use super::staging::{self, Staged};
use super::tuning::{self, THREADS};
use super::{Element, Sendable, check_len, trimmed, wait_for};
use crate::hint::unroll_fully;
use crate::prelude::*;
use crate::{Pod, Queue, Result};

const SELECT: u8 = 0;
/// The elements that are not kept have an output too.
const PARTITION: u8 = 1;
/// The test is also given the previous element.
const UNIQUE: u8 = 2;

/// Waits for the elements that `keep` accepts, in their order.
pub fn select<T: Element>(
    queue: &impl Queue,
    input: &DeviceSlice<T>,
    keep: impl Fn(T) -> bool + Sendable,
) -> Result<Buffer<T>> {
    let mut kept = queue.scratch(input.len())?;
    let count = wait_for(queue, |count| select_into(queue, input, &mut kept, count, keep))?;
    trimmed(queue, kept, count)
}

/// Like [`select`], into the start of `kept`, which is as long as `input`. `count` has one element.
pub fn select_into<T: Element>(
    queue: &impl Queue,
    input: &DeviceSlice<T>,
    kept: &mut DeviceSlice<T>,
    count: &mut DeviceSlice<usize>,
    keep: impl Fn(T) -> bool + Sendable,
) -> Result<()> {
    let none = &mut queue.scratch(0)?;
    run::<T, _, SELECT>(queue, input, kept, none, count, move |_, value| keep(value))
}

/// Waits for the elements that `keep` accepts and for the others, each in their order.
pub fn partition<T: Element>(
    queue: &impl Queue,
    input: &DeviceSlice<T>,
    keep: impl Fn(T) -> bool + Sendable,
) -> Result<(Buffer<T>, Buffer<T>)> {
    let (mut kept, mut others) = (queue.scratch(input.len())?, queue.scratch(input.len())?);
    let count =
        wait_for(queue, |count| partition_into(queue, input, &mut kept, &mut others, count, keep))?;
    Ok((trimmed(queue, kept, count)?, trimmed(queue, others, input.len() - count)?))
}

/// Like [`select_into`], with the rest at the start of `others`, which is as long as `input` too.
pub fn partition_into<T: Element>(
    queue: &impl Queue,
    input: &DeviceSlice<T>,
    kept: &mut DeviceSlice<T>,
    others: &mut DeviceSlice<T>,
    count: &mut DeviceSlice<usize>,
    keep: impl Fn(T) -> bool + Sendable,
) -> Result<()> {
    check_len("others", others.len(), input.len())?;
    run::<T, _, PARTITION>(queue, input, kept, others, count, move |_, value| keep(value))
}

/// Waits for the first element of each run of equal ones, as `Vec::dedup` leaves them.
pub fn unique<T: Element + PartialEq>(
    queue: &impl Queue,
    input: &DeviceSlice<T>,
) -> Result<Buffer<T>> {
    let mut kept = queue.scratch(input.len())?;
    let count = wait_for(queue, |count| unique_into(queue, input, &mut kept, count))?;
    trimmed(queue, kept, count)
}

/// Like [`unique`], with the outputs of [`select_into`].
pub fn unique_into<T: Element + PartialEq>(
    queue: &impl Queue,
    input: &DeviceSlice<T>,
    kept: &mut DeviceSlice<T>,
    count: &mut DeviceSlice<usize>,
) -> Result<()> {
    run::<T, _, UNIQUE>(queue, input, kept, &mut queue.scratch(0)?, count, is_first_of_run)
}

#[inline(always)]
fn is_first_of_run<T: PartialEq>(previous: Option<T>, value: T) -> bool {
    previous != Some(value)
}

fn run<T: Element, F: Fn(Option<T>, T) -> bool + Sendable, const KIND: u8>(
    queue: &impl Queue,
    input: &DeviceSlice<T>,
    kept: &mut DeviceSlice<T>,
    others: &mut DeviceSlice<T>,
    count: &mut DeviceSlice<usize>,
    keep: F,
) -> Result<()> {
    check_len("kept", kept.len(), input.len())?;
    check_len("count", count.len(), 1)?;
    if input.is_empty() {
        return queue.zero(count);
    }
    let shape = tuning::staged::<T>();
    prefix::run::<usize, _>(queue, input.len().div_ceil(shape.tile()), |grid, tree, pass| {
        let grid = grid.shared_bytes(staging::bytes::<T>(shape));
        select_tiles::<T, F, KIND>::launch(
            queue, grid, input, kept, others, count, tree, pass, keep,
        )
    })
}

#[kernel(block = THREADS, min_blocks = tuning::staged_blocks::<T>(KIND == PARTITION))]
fn select_tiles<T: Pod, F: Fn(Option<T>, T) -> bool, const KIND: u8>(
    input: &[T],
    kept: &[Slot<T>],
    others: &[Slot<T>],
    total: &[Slot<usize>],
    tree: &[AtomicU64],
    pass: Pass,
    keep: F,
) {
    let (shape, tree) = (const { tuning::staged::<T>() }, Tree::new(tree, pass));
    let staged = Staged::<T>::new(shape, 0);
    let rows = Shape { run: 1, rows: shape.items() };
    for tile in tree.own_tiles() {
        let start = shape.start(tile);
        staged.fetch(input, start);
        let (count, earlier) = (shape.count(start, input.len()), input.get(start.wrapping_sub(1)));
        let earlier = earlier.copied();
        staging::arrive();

        let mut votes = 0_u64;
        for n in 0..rows.rows {
            unroll_fully();
            let previous = match rows.place(n) {
                _ if KIND != UNIQUE => None,
                0 => earlier,
                place => Some(staged.cells[place - 1].get()),
            };
            let item = staged.cells[rows.place(n)].get();
            votes |= u64::from(rows.has(n, count) && keep(previous, item)) << n;
        }
        let all = warp::reduce(votes.count_ones(), u32::wrapping_add);
        // The kept elements move to the start of the span, and the others after them.
        let gather = || {
            // A kept element only moves back, so a few rows at a time need registers.
            let batch = if KIND == PARTITION { rows.rows } else { shape.run };
            let (mut items, mut next) = ([T::zeroed(); staging::MAX_ITEMS], 0_u32);
            for n in 0..rows.rows {
                unroll_fully();
                if n % batch == 0 {
                    for n in n..n + batch {
                        unroll_fully();
                        items[n] = staged.cells[rows.place(n)].get();
                    }
                    warp::sync();
                }
                let is_kept = votes >> n & 1 == 1;
                let lanes = warp::ballot(is_kept);
                let place = next.wrapping_add(count_below(lanes));
                let other = all.wrapping_add(rows.place(n) as u32).wrapping_sub(place);
                if is_kept || KIND == PARTITION {
                    staged.set(if is_kept { place } else { other }, items[n]);
                }
                next = next.wrapping_add(lanes.count_ones());
            }
        };
        let all = all as usize;
        let Some(before) = tree.before_warp(tile, (all, true), usize::wrapping_add, gather) else {
            continue;
        };
        let before = before.unwrap_or(0);
        if tile + 1 == tree.tiles && thread::rank() + 1 == THREADS {
            total[0].set(before.wrapping_add(all));
        }
        staged.copy_out(0, window(kept, before, all));
        if KIND == PARTITION {
            staged
                .copy_out(all, window(others, start.wrapping_sub(before), count.wrapping_sub(all)));
        }
        warp::sync();
    }
}
