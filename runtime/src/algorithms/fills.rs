//! Fills buffers with random numbers.

use crate::prelude::*;
use crate::random::{Philox, Variate};
use crate::{Pod, Queue, Result};

/// The numbers that a thread draws, which take whole blocks of the generator.
const RUN: usize = 4;

/// Sets the elements to the numbers that [`Philox::uniform`] gives, from the generator's next whole block on.
///
/// The generator moves past them, so the next fill differs. Each replay of a graph gives the same ones.
pub fn fill_uniform<T: Variate>(
    queue: &impl Queue,
    values: &mut DeviceSlice<T>,
    generator: &mut Philox,
) -> Result<()> {
    run::<T, false>(queue, values, generator)
}

/// Like [`fill_uniform`], with both numbers of each [`Philox::normal_pair`].
pub fn fill_normal<T: Variate>(
    queue: &impl Queue,
    values: &mut DeviceSlice<T>,
    generator: &mut Philox,
) -> Result<()> {
    run::<T, true>(queue, values, generator)
}

fn run<T: Variate, const IS_NORMAL: bool>(
    queue: &impl Queue,
    values: &mut DeviceSlice<T>,
    generator: &mut Philox,
) -> Result<()> {
    let len = values.len();
    let runs = len / (2 * RUN);
    let (mut whole, mut rest) = values.split_at_mut(runs * 2 * RUN)?;
    let (mut early, mut late) = whole.split_at_mut(runs * RUN)?;
    let (mut early, mut late) = (early.chunks_mut()?, late.chunks_mut()?);
    let grid = super::elementwise::covering(len.div_ceil(2 * RUN));
    draw::<T, IS_NORMAL>::launch(queue, grid, *generator, &mut early, &mut late, &mut rest)?;
    generator.skip_blocks(blocks::<T>(len.div_ceil(RUN)));
    Ok(())
}

/// A thread draws a run in each half, for which it works out the generator's keys once.
#[kernel(block = 256)]
fn draw<T: Pod + Variate, const IS_NORMAL: bool>(
    start: Philox,
    early: Disjoint<[T; RUN]>,
    mut late: Disjoint<[T; RUN]>,
    rest: &[Slot<T>],
) {
    let half = early.len();
    for (i, run) in early {
        *run = numbers::<T, IS_NORMAL>(start, i);
        late[i] = numbers::<T, IS_NORMAL>(start, half + i);
    }
    if let Some(cells) = rest.chunks(RUN).nth(thread::global_index()) {
        let last = numbers::<T, IS_NORMAL>(start, 2 * half + thread::global_index());
        cells.iter().zip(last).for_each(|(cell, it)| cell.set(it));
    }
}

#[inline(always)]
fn numbers<T: Variate, const IS_NORMAL: bool>(mut generator: Philox, run: usize) -> [T; RUN] {
    generator.skip_blocks(blocks::<T>(run));
    let mut pair = || {
        if IS_NORMAL { generator.normal_pair() } else { [generator.uniform(), generator.uniform()] }
    };
    let ([a, b], [c, d]) = (pair(), pair());
    [a, b, c, d]
}

/// A number takes as many of the generator's bytes as it has.
#[inline(always)]
fn blocks<T>(runs: usize) -> u64 {
    (runs * (size_of::<[T; RUN]>() / size_of::<[u32; 4]>())) as u64
}
