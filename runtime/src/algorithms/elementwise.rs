//! The algorithms in which each element has a thread of its own.

use super::lanes::strided;
use super::{Element, Index, Sendable, SortKey, check_fits, check_len, unused};
use crate::prelude::*;
use crate::{Pod, Queue, Result};

/// Calls `work` with the index of each element, and the element to read or change.
pub fn for_each<T: Element>(
    queue: &impl Queue,
    values: &mut DeviceSlice<T>,
    work: impl Fn(usize, &mut T) + Sendable,
) -> Result<()> {
    let none = &unused(queue)?;
    run(queue, none, none, values, move |i, _, _, value| work(i, value))
}

/// Sets `output[i]` to `map(input[i])`.
pub fn map<T: Element, R: Element>(
    queue: &impl Queue,
    input: &DeviceSlice<T>,
    output: &mut DeviceSlice<R>,
    map: impl Fn(T) -> R + Sendable,
) -> Result<()> {
    check_len("output", output.len(), input.len())?;
    map_indices(queue, input, output, move |i, input| map(input[i]))
}

/// Sets `output[i]` to `map(i, input)`, which may read any elements. The lengths may differ.
pub fn map_indices<T: Element, R: Element>(
    queue: &impl Queue,
    input: &DeviceSlice<T>,
    output: &mut DeviceSlice<R>,
    map: impl Fn(usize, &[T]) -> R + Sendable,
) -> Result<()> {
    run(queue, input, &unused(queue)?, output, move |i, input, _, result| *result = map(i, input))
}

/// Sets `output[i]` to `map(left[i], right[i])`.
pub fn zip_map<T: Element, U: Element, R: Element>(
    queue: &impl Queue,
    left: &DeviceSlice<T>,
    right: &DeviceSlice<U>,
    output: &mut DeviceSlice<R>,
    map: impl Fn(T, U) -> R + Sendable,
) -> Result<()> {
    check_len("right", right.len(), left.len())?;
    check_len("output", output.len(), left.len())?;
    run(queue, left, right, output, move |i, left, right, result| *result = map(left[i], right[i]))
}

/// Sets `output[i]` to `input[indices[i]]`. An index past the end is a fault.
pub fn gather<T: Element, I: Index>(
    queue: &impl Queue,
    input: &DeviceSlice<T>,
    indices: &DeviceSlice<I>,
    output: &mut DeviceSlice<T>,
) -> Result<()> {
    check_len("output", output.len(), indices.len())?;
    run(queue, input, indices, output, fetch)
}

/// Sets `output[indices[i]]` to `input[i]`. An index past the end is a fault.
///
/// Two equal indices are a race, which the checker reports.
pub fn scatter<T: Element, I: Index>(
    queue: &impl Queue,
    input: &DeviceSlice<T>,
    indices: &DeviceSlice<I>,
    output: &mut DeviceSlice<T>,
) -> Result<()> {
    check_len("indices", indices.len(), input.len())?;
    scatter_each::<T, I>::launch(queue, covering(input.len()), input, indices, output)
}

/// Sets `positions[i]` to the number of elements of `sorted` that are less than `keys[i]`.
pub fn lower_bound<K: SortKey, I: Index>(
    queue: &impl Queue,
    sorted: &DeviceSlice<K>,
    keys: &DeviceSlice<K>,
    positions: &mut DeviceSlice<I>,
) -> Result<()> {
    check_len("positions", positions.len(), keys.len())?;
    check_fits::<I>("positions", sorted.len())?;
    run(queue, sorted, keys, positions, search)
}

#[inline(always)]
fn fetch<T: Copy, I: Index>(i: usize, input: &[T], indices: &[I], result: &mut T) {
    *result = input[indices[i].to_usize()];
}

#[inline(always)]
fn search<K: SortKey, I: Index>(i: usize, sorted: &[K], keys: &[K], position: &mut I) {
    let key = keys[i].ordered();
    *position = I::from_usize(sorted.partition_point(|other| other.ordered() < key));
}

/// A thread for each element, within the limit of AMD's grids.
pub fn covering(len: usize) -> Grid {
    Grid::cover(len.min(1 << 31))
}

fn run<T: Element, U: Element, R: Element>(
    queue: &impl Queue,
    left: &DeviceSlice<T>,
    right: &DeviceSlice<U>,
    output: &mut DeviceSlice<R>,
    work: impl Fn(usize, &[T], &[U], &mut R) + Sendable,
) -> Result<()> {
    each::<T, U, R>::launch(queue, covering(output.len()), left, right, output, work)
}

#[kernel]
fn each<T: Pod, U: Pod, R: Pod>(
    left: &[T],
    right: &[U],
    output: Disjoint<R>,
    work: impl Fn(usize, &[T], &[U], &mut R),
) {
    for (i, result) in output {
        work(i, left, right, result);
    }
}

#[kernel]
fn scatter_each<T: Pod, I: Pod + Index>(input: &[T], indices: &[I], output: &[Slot<T>]) {
    for i in strided(thread::global_index(), input.len(), grid::threads()) {
        output[indices[i].to_usize()].set(input[i]);
    }
}
