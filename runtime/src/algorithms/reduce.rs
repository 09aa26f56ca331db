//! Reductions. Each warp folds a stretch of the input, and a last block folds the blocks' totals.

use core::cmp::Ordering::{self, Greater, Less};
use core::ops::Range;

use super::lanes::{Shape, join, join_any, strided, warps};
use super::tuning::{self, LONG_SEGMENT, SHARES, THREADS};
use super::{Element, Index, Sendable, SortKey, check_len, unused, wait_for, words};
use crate::prelude::*;
use crate::warp::Exchange;
use crate::{Error, ErrorKind, Pod, Queue, Result};

/// Waits for `initial` and all the elements, combined in their order.
pub fn reduce<T: Element>(
    queue: &impl Queue,
    input: &DeviceSlice<T>,
    initial: T,
    combine: impl Fn(T, T) -> T + Sendable,
) -> Result<T> {
    wait_for(queue, |result| reduce_into(queue, input, result, initial, combine))
}

/// Like [`reduce`], into the one element of `result`.
pub fn reduce_into<T: Element>(
    queue: &impl Queue,
    input: &DeviceSlice<T>,
    result: &mut DeviceSlice<T>,
    initial: T,
    combine: impl Fn(T, T) -> T + Sendable,
) -> Result<()> {
    map_reduce_into(queue, input, result, initial, core::convert::identity, combine)
}

/// Like [`reduce`], of what `map` makes of each element, in one pass.
pub fn map_reduce<T: Element, R: Element>(
    queue: &impl Queue,
    input: &DeviceSlice<T>,
    initial: R,
    map: impl Fn(T) -> R + Sendable,
    combine: impl Fn(R, R) -> R + Sendable,
) -> Result<R> {
    wait_for(queue, |result| map_reduce_into(queue, input, result, initial, map, combine))
}

/// Like [`map_reduce`], into the one element of `result`.
pub fn map_reduce_into<T: Element, R: Element>(
    queue: &impl Queue,
    input: &DeviceSlice<T>,
    result: &mut DeviceSlice<R>,
    initial: R,
    map: impl Fn(T) -> R + Sendable,
    combine: impl Fn(R, R) -> R + Sendable,
) -> Result<()> {
    let lift = move |_, value, ()| map(value);
    let finish = move |initial, total| join(Some(initial), total, combine);
    run::<_, _, _, _, _, false>(
        queue,
        (input, &unused(queue)?),
        result,
        initial,
        lift,
        combine,
        finish,
    )
}

/// Like [`map_reduce`], of two buffers of one length, as for a dot product.
pub fn zip_reduce<T: Element, U: Element, R: Element>(
    queue: &impl Queue,
    left: &DeviceSlice<T>,
    right: &DeviceSlice<U>,
    initial: R,
    map: impl Fn(T, U) -> R + Sendable,
    combine: impl Fn(R, R) -> R + Sendable,
) -> Result<R> {
    wait_for(queue, |result| zip_reduce_into(queue, left, right, result, initial, map, combine))
}

/// Like [`zip_reduce`], into the one element of `result`.
pub fn zip_reduce_into<T: Element, U: Element, R: Element>(
    queue: &impl Queue,
    left: &DeviceSlice<T>,
    right: &DeviceSlice<U>,
    result: &mut DeviceSlice<R>,
    initial: R,
    map: impl Fn(T, U) -> R + Sendable,
    combine: impl Fn(R, R) -> R + Sendable,
) -> Result<()> {
    check_len("right", right.len(), left.len())?;
    run::<_, _, _, _, _, false>(
        queue,
        (left, right),
        result,
        initial,
        move |_, a, b| map(a, b),
        combine,
        combine,
    )
}

/// Waits for the index and the value of the first least element, unless there is none.
pub fn arg_min<T: SortKey>(
    queue: &impl Queue,
    input: &DeviceSlice<T>,
) -> Result<Option<(usize, T)>> {
    found(queue, input, |index| arg_min_into(queue, input, index))
}

/// Waits for the index and the value of the first greatest element, unless there is none.
pub fn arg_max<T: SortKey>(
    queue: &impl Queue,
    input: &DeviceSlice<T>,
) -> Result<Option<(usize, T)>> {
    found(queue, input, |index| arg_max_into(queue, input, index))
}

/// Sets the one element of `result` to the index that [`arg_min`] gives. An empty input is an error.
pub fn arg_min_into<T: SortKey>(
    queue: &impl Queue,
    input: &DeviceSlice<T>,
    result: &mut DeviceSlice<usize>,
) -> Result<()> {
    find::<T, { Less as i8 }>(queue, input, result)
}

/// Sets the one element of `result` to the index that [`arg_max`] gives. An empty input is an error.
pub fn arg_max_into<T: SortKey>(
    queue: &impl Queue,
    input: &DeviceSlice<T>,
    result: &mut DeviceSlice<usize>,
) -> Result<()> {
    find::<T, { Greater as i8 }>(queue, input, result)
}

/// Sets `results[i]` to `initial` and the elements `offsets[i]..offsets[i + 1]`, combined.
///
/// Offsets that fall, or that pass the end of `input`, are a fault.
pub fn segmented_reduce<T: Element, I: Index, F: Fn(T, T) -> T + Sendable>(
    queue: &impl Queue,
    input: &DeviceSlice<T>,
    offsets: &DeviceSlice<I>,
    results: &mut DeviceSlice<T>,
    initial: T,
    combine: F,
) -> Result<()> {
    check_len("offsets", offsets.len(), results.len() + 1)?;
    let are_long = input.len() / LONG_SEGMENT >= results.len();
    let blocks = results.len().div_ceil(if are_long { 1 } else { THREADS / 32 });
    let grid = Grid::new(blocks.min(1 << 20), THREADS);
    reduce_segments::<T, I, F>::launch(
        queue, grid, input, offsets, results, are_long, initial, combine,
    )
}

fn found<T: SortKey>(
    queue: &impl Queue,
    input: &DeviceSlice<T>,
    find: impl FnOnce(&mut Buffer<usize>) -> Result<()>,
) -> Result<Option<(usize, T)>> {
    if input.is_empty() {
        return Ok(None);
    }
    let index = wait_for(queue, find)?;
    Ok(Some((index, input.view(index..=index)?.to_vec()?[0])))
}

/// `BETTER` is the [`Ordering`] of an element that replaces an earlier one.
fn find<T: SortKey, const BETTER: i8>(
    queue: &impl Queue,
    input: &DeviceSlice<T>,
    result: &mut DeviceSlice<usize>,
) -> Result<()> {
    if input.is_empty() {
        return Err(Error::new(ErrorKind::OutOfRange, "an empty `input` has no extreme element"));
    }
    let choose = best::<T, BETTER>;
    run::<_, _, _, _, _, true>(
        queue,
        (input, &unused(queue)?),
        result,
        0,
        with_index::<T>,
        choose,
        index_of::<T>,
    )
}

// These are not closures, which would make an instance of the kernel for each type of queue.

#[inline(always)]
fn with_index<T>(index: usize, value: T, (): ()) -> (usize, T) {
    (index, value)
}

#[inline(always)]
fn best<T: SortKey, const BETTER: i8>(left: (usize, T), right: (usize, T)) -> (usize, T) {
    let order: Ordering = right.1.ordered().cmp(&left.1.ordered());
    if order as i8 == BETTER || order.is_eq() && right.0 < left.0 { right } else { left }
}

#[inline(always)]
fn index_of<T>(_: usize, (index, _): (usize, T)) -> usize {
    index
}

/// `lift` makes an `A` of an index and its elements, and `finish` the result of `initial` and all.
fn run<
    T: Element,
    U: Element,
    A: Exchange<Form> + 'static,
    Form: 'static,
    R: Element,
    const COMMUTES: bool,
>(
    queue: &impl Queue,
    (left, right): (&DeviceSlice<T>, &DeviceSlice<U>),
    result: &mut DeviceSlice<R>,
    initial: R,
    lift: impl Fn(usize, T, U) -> A + Sendable,
    combine: impl Fn(A, A) -> A + Sendable,
    finish: impl Fn(R, A) -> R + Sendable,
) -> Result<()> {
    check_len("result", result.len(), 1)?;
    let tile = tuning::wide::<T, U>().tile();
    let share = left.len().div_ceil(SHARES).max(1).next_multiple_of(tile);
    let blocks = left.len().div_ceil(share).max(1);
    let mut totals =
        queue.scratch(if blocks > 1 { blocks * words::count::<A, Form>() } else { 0 })?;
    let mut launch = |blocks, share| {
        let (grid, totals) = (Grid::new(blocks, THREADS), &mut totals);
        reduce_shares::<T, U, A, Form, R, COMMUTES>::launch(
            queue, grid, left, right, share, totals, result, initial, lift, combine, finish,
        )
    };
    launch(blocks, share)?;
    if blocks > 1 { launch(1, 0) } else { Ok(()) }
}

/// Each block folds its `share` of the input, or else the `totals` of an earlier launch.
#[kernel(block = THREADS)]
fn reduce_shares<T: Pod, U: Pod, A: Exchange<Form>, Form, R: Pod, const COMMUTES: bool>(
    left: &[T],
    right: &[U],
    share: usize,
    totals: &[Slot<u32>],
    result: &[Slot<R>],
    initial: R,
    lift: impl Fn(usize, T, U) -> A,
    combine: impl Fn(A, A) -> A,
    finish: impl Fn(R, A) -> R,
) {
    let words = words::count::<A, Form>();
    let own = if share == 0 {
        let (shape, mut total) = (Shape { run: 8, rows: 1 }, None);
        let blocks = totals.len() / words.max(1);
        let part = blocks.div_ceil(shape.tile()) * shape.span();
        let end = blocks.min((warp::index() + 1) * part);
        for start in strided(warp::index() * part, end, shape.span()) {
            // Loads that wait for no test can overlap.
            let own: [A; 8] = core::array::from_fn(|n| {
                let first = (start + shape.place(n)) * words;
                words::load(|word| totals[(first + word).min(totals.len() - 1)].get())
            });
            let next = shape.fold(shape.count(start, end), |n| own[n], &combine);
            total = Some(join(total, next, &combine));
        }
        total
    } else {
        let part = share / warps();
        let start = block::index().x * share + warp::index() * part;
        fold(left, right, start..left.len().min(start + part), COMMUTES, lift, &combine)
    };
    let total = fold_warps(own, &combine);
    if thread::rank() > 0 {
    } else if grid::dim().x == 1 {
        result[0].set(total.map_or(initial, |total| finish(initial, total)));
    } else if let Some(total) = total {
        words::store(total, |word, value| totals[block::index().x * words + word].set(value));
    }
}

#[kernel(block = THREADS)]
fn reduce_segments<T: Pod, I: Pod + Index, F: Fn(T, T) -> T>(
    input: &[T],
    offsets: &[I],
    results: &[Slot<T>],
    are_long: bool,
    initial: T,
    combine: F,
) {
    let team = if are_long { THREADS } else { warp::size() };
    for segment in (thread::global_index() / team..results.len()).step_by(grid::threads() / team) {
        let (mut start, mut end) = (offsets[segment].to_usize(), offsets[segment + 1].to_usize());
        assert!(start <= end && end <= input.len(), "`offsets` fall, or pass the end of the input");
        if are_long {
            let part = (end - start).div_ceil(THREADS) * warp::size();
            start += warp::index() * part;
            end = end.min(start + part);
        }
        let mut total = fold(input, &[(); 0], start..end, false, |_, value, ()| value, &combine);
        if are_long {
            total = fold_warps(total, &combine);
            block::sync();
        }
        if thread::rank().is_multiple_of(team) {
            results[segment].set(total.map_or(initial, |total| combine(initial, total)));
        }
    }
}

/// Has one warp combine a `range` of the input.
#[inline(always)]
fn fold<T: Pod, U: Pod, A: Exchange<Form>, Form>(
    left: &[T],
    right: &[U],
    Range { mut start, end }: Range<usize>,
    commutes: bool,
    lift: impl Fn(usize, T, U) -> A,
    combine: impl Fn(A, A) -> A + Copy,
) -> Option<A> {
    let mut total = None;
    while start + const { tuning::wide::<T, U>() }.span() <= end {
        let next =
            fold_next::<_, _, _, _, true>(left, right, &mut start, end, commutes, &lift, combine);
        total = Some(join(total, next, combine));
    }
    while start < end {
        let next =
            fold_next::<_, _, _, _, false>(left, right, &mut start, end, commutes, &lift, combine);
        total = Some(join(total, next, combine));
    }
    total
}

/// Combines a whole span, or else up to one row, and moves `start` past it.
///
/// Each instance has one caller, so it is inlined however large the user's closures are.
#[inline(always)]
fn fold_next<T: Pod, U: Pod, A: Exchange<Form>, Form, const IS_WHOLE: bool>(
    left: &[T],
    right: &[U],
    start: &mut usize,
    end: usize,
    commutes: bool,
    lift: impl Fn(usize, T, U) -> A,
    combine: impl Fn(A, A) -> A + Copy,
) -> A {
    let (shape, first) = (const { tuning::wide::<T, U>() }, *start);
    let shape = if IS_WHOLE { shape } else { Shape { rows: 1, ..shape } };
    let count = if IS_WHOLE { shape.span() } else { shape.count(first, end) };
    let (left, right) = match IS_WHOLE {
        true => (shape.load_whole(left, first), shape.load_whole(right, first)),
        false => (shape.load(left, first, T::zeroed()), shape.load(right, first, U::zeroed())),
    };
    *start += shape.span();
    // If the order does not matter, a lane combines all its rows before the warp trades anything.
    let order = if commutes && IS_WHOLE { Shape { run: shape.items(), rows: 1 } } else { shape };
    order.fold(count, |n| lift(first + shape.place(n), left[n], right[n]), combine)
}

/// Gives the block's first thread the totals of all its warps, combined.
#[inline(always)]
fn fold_warps<A: Exchange<Form>, Form>(
    own: Option<A>,
    combine: impl Fn(A, A) -> A + Copy,
) -> Option<A> {
    let (totals, are_real) =
        (shared!([A::Cells; THREADS / 32]), shared!([Slot<u32>; THREADS / 32]));
    if warp::lane() == 0 {
        own.unwrap_or(A::blank()).store(&totals[warp::index()]);
        are_real[warp::index()].set(own.is_some().into());
    }
    block::sync();
    let mut total = None;
    if thread::rank() == 0 {
        for warp in 0..warps() {
            let next = (are_real[warp].get() != 0).then_some(A::load(&totals[warp]));
            total = join_any(total, next, combine);
        }
    }
    total
}
