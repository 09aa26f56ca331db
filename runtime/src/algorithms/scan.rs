//! Running totals.

use super::lanes::{Wide, join, join_any, scan_lanes, window};
use super::prefix::{self, Pass, Tree};
use super::staging::{self, Staged};
use super::tuning::{self, THREADS};
use super::{Element, Sendable, check_len};
use crate::hint::unroll_fully;
use crate::prelude::*;
use crate::{Pod, Queue, Result};

/// Sets each element of `output` to those of `input` up to and with it, combined.
pub fn scan<T: Element>(
    queue: &impl Queue,
    input: &DeviceSlice<T>,
    output: &mut DeviceSlice<T>,
    combine: impl Fn(T, T) -> T + Sendable,
) -> Result<()> {
    run::<T, _, false>(queue, input, output, T::zeroed(), combine)
}

/// Sets each element of `output` to `initial` and those of `input` before it, combined.
pub fn exclusive_scan<T: Element>(
    queue: &impl Queue,
    input: &DeviceSlice<T>,
    output: &mut DeviceSlice<T>,
    initial: T,
    combine: impl Fn(T, T) -> T + Sendable,
) -> Result<()> {
    run::<T, _, true>(queue, input, output, initial, combine)
}

fn run<T: Element, F: Fn(T, T) -> T + Sendable, const IS_EXCLUSIVE: bool>(
    queue: &impl Queue,
    input: &DeviceSlice<T>,
    output: &mut DeviceSlice<T>,
    initial: T,
    combine: F,
) -> Result<()> {
    check_len("output", output.len(), input.len())?;
    let shape = tuning::staged::<T>();
    let is_wide = output.as_ptr().addr().is_multiple_of(align_of::<Wide>());
    let whole = if is_wide { input.len() / shape.tile() * shape.tile() } else { 0 };
    let (mut head, mut rest) = output.split_at_mut(whole)?;
    let mut none = queue.scratch(0)?;
    let mut wide = if is_wide { head.cast_mut()? } else { none.view_mut(..)? };
    prefix::run::<T, _>(queue, input.len().div_ceil(shape.tile()), |grid, tree, pass| {
        let grid = grid.shared_bytes(staging::bytes::<T>(shape));
        scan_tiles::<T, F, IS_EXCLUSIVE>::launch(
            queue, grid, input, &mut wide, &mut rest, tree, pass, initial, combine,
        )
    })
}

/// The output is whole tiles that take `wide` stores, and then the `rest`.
#[kernel(block = THREADS, min_blocks = tuning::staged_blocks::<T>(false))]
fn scan_tiles<T: Pod, F: Fn(T, T) -> T, const IS_EXCLUSIVE: bool>(
    input: &[T],
    wide: &[Slot<Wide>],
    rest: &[Slot<T>],
    tree: &[AtomicU64],
    pass: Pass,
    initial: T,
    combine: F,
) {
    let (shape, combine) = (const { tuning::staged::<T>() }, &combine);
    let (tree, staged) = (Tree::new(tree, pass), Staged::<T>::new(shape, 0));
    // The last element is in no exclusive sum.
    let used = input.len().saturating_sub(IS_EXCLUSIVE.into());
    for tile in tree.own_tiles() {
        let start = shape.start(tile);
        let (own, outputs) =
            (staged.own(shape.count(start, used)), shape.count(start, input.len()));
        let is_used = |row: usize, n: usize| ((row * shape.run + n) as u32) < own;
        staged.fetch(input, start);
        staging::arrive();

        let mut total = staged.run(0)[0];
        for row in 0..shape.rows {
            unroll_fully();
            let items = staged.run(row);
            for n in 0..shape.run {
                unroll_fully();
                if row + n > 0 && is_used(row, n) {
                    total = combine(total, items[n]);
                }
            }
        }
        let (within, total) =
            scan_lanes(total, shape.count(start, used).div_ceil(shape.items()), combine);
        let Some(before) = tree.before_warp(tile, (total, outputs > 0), combine, || ()) else {
            continue;
        };

        if staged.own(outputs) > 0 {
            let before = join_any(IS_EXCLUSIVE.then_some(initial), before, combine);
            let before = join_any(before, within, combine);
            let mut through = before.unwrap_or(initial);
            for row in 0..shape.rows {
                unroll_fully();
                let mut items = staged.run(row);
                for n in 0..shape.run {
                    unroll_fully();
                    let previous = through;
                    if is_used(row, n) {
                        through = join(
                            if row + n > 0 { Some(previous) } else { before },
                            items[n],
                            combine,
                        );
                    }
                    items[n] = if IS_EXCLUSIVE { previous } else { through };
                }
                staged.set_run(row, items);
            }
        }
        warp::sync();

        let whole = input.len() - rest.len();
        if start < whole {
            staged.store(&wide[start * size_of::<T>() / size_of::<Wide>()..]);
        } else {
            staged.copy_out(0, window(rest, start - whole, shape.span()));
        }
        warp::sync();
    }
}
