//! The product of `f16` or `bf16` matrices, summed in `f32` on the tensor cores.

pub mod kernel;

use kernite::algorithms::Sendable;
use kernite::prelude::*;
use kernite::warpgroup::{Half, Rounded};
use kernite::{Matrix, Queue, Result};

use self::kernel::{Stages, add_parts, gemm, outbox_stages};
use crate::schedule::{fitting_stages, persistent_grid, sizes};

/// The rows, the columns and the depth of a block's step, the blocks of a cluster, and the parts of the depth.
pub type Tiling = [usize; 5];

/// What the tuner chooses from. The first fits in any GPU's shared memory.
pub const TILINGS: [Tiling; 10] = [
    [64, 64, 64, 1, 1],
    [64, 64, 128, 1, 1],
    [64, 128, 128, 1, 1],
    [128, 128, 128, 1, 1],
    [128, 192, 64, 1, 1],
    [128, 256, 64, 1, 1],
    [128, 256, 64, 2, 1],
    [128, 128, 128, 1, 2],
    [128, 128, 128, 1, 4],
    [128, 128, 128, 1, 8],
];

/// Sets `c` to `a × b`, and returns the tiling that was the fastest.
pub fn multiply<T: Half>(
    queue: &impl Queue,
    factors: [Matrix<T>; 2],
    c: &mut DeviceSlice<T>,
) -> Result<Tiling> {
    multiply_then(queue, &TILINGS, factors, &queue.scratch(0)?, c, |sum, _| sum)
}

/// Sets each element of `c` to `finish(sum, bias)`, with its sum in `a × b` and its column's bias.
pub fn multiply_then<T: Half>(
    queue: &impl Queue,
    tilings: &[Tiling],
    factors: [Matrix<T>; 2],
    bias: &DeviceSlice<f32>,
    c: &mut DeviceSlice<T>,
    finish: impl Fn(f32, f32) -> f32 + Sendable,
) -> Result<Tiling> {
    let sizes @ [_, columns, _] = sizes(factors, c.len());
    // Parts pay only where whole tiles would leave most of the device idle.
    let room = queue.device().info().multiprocessors() * 128 * 128;
    let tilings = Vec::from_iter(
        tilings.iter().copied().filter(|&[.., parts]| parts == 1 || parts * c.len() <= room),
    );
    kernite::tune(queue, sizes, &tilings, |queue, tiling| match tiling {
        [64, 64, 64, 1, 1] => launch::<_, _, 64, 64, 64, 1>(queue, factors, bias, c, finish),
        [64, 64, 128, 1, 1] => launch::<_, _, 64, 64, 128, 1>(queue, factors, bias, c, finish),
        [64, 128, 128, 1, 1] => launch::<_, _, 64, 128, 128, 1>(queue, factors, bias, c, finish),
        [128, 128, 128, 1, 1] => launch::<_, _, 128, 128, 128, 1>(queue, factors, bias, c, finish),
        [128, 192, 64, 1, 1] => launch::<_, _, 128, 192, 64, 1>(queue, factors, bias, c, finish),
        [128, 256, 64, 1, 1] => launch::<_, _, 128, 256, 64, 1>(queue, factors, bias, c, finish),
        [128, 256, 64, 2, 1] => launch::<_, _, 128, 256, 64, 2>(queue, factors, bias, c, finish),
        [128, 128, 128, 1, parts] => {
            let mut sums = queue.scratch::<f32>(parts * c.len())?;
            launch::<_, _, 128, 128, 128, 1>(queue, factors, bias, &mut sums, |sum, _| sum)?;
            add_parts::<T>::launch(
                queue,
                Grid::cover(c.len()),
                &sums,
                columns,
                bias,
                &mut *c,
                finish,
            )
        }
        _ => panic!("no kernel has the tiling {tiling:?}"),
    })
}

fn launch<
    T: Half,
    Out,
    const ROWS: usize,
    const COLUMNS: usize,
    const DEPTH: usize,
    const CLUSTER: usize,
>(
    queue: &impl Queue,
    [a, b]: [Matrix<T>; 2],
    bias: &DeviceSlice<f32>,
    c: &mut DeviceSlice<Out>,
    finish: impl Fn(f32, f32) -> f32 + Sendable,
) -> Result<()>
where
    Out: Rounded<f32> + DeviceCopy,
{
    let (c, outs) = (c.matrix_mut(a.rows(), b.columns())?, ROWS / 64 * outbox_stages::<Out>());
    let bytes = |stages| {
        block::carved_bytes::<Stages<T, Out, ROWS, COLUMNS, DEPTH>>([stages, stages, outs, 1])
    };
    // A consumer takes the next stage before it frees the last.
    let stages = fitting_stages(queue.device(), 2..=12, bytes);
    let tiles = [a.rows().div_ceil(ROWS), c.count() * b.columns().div_ceil(COLUMNS)];
    let grid =
        persistent_grid(queue.device(), tiles, CLUSTER, 128 + 2 * ROWS).shared_bytes(bytes(stages));
    gemm::<T, Out, ROWS, COLUMNS, DEPTH, CLUSTER>::launch(
        queue, grid, a, b, bias, c, stages, finish,
    )
}
