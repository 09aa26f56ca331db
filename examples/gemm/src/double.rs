//! The product of `f64` matrices, on the matrix units of each warp.

use std::array::from_fn;

use kernite::matrix::{Accumulator, Left, Right, SIDE};
use kernite::pipeline::{self, Pipeline, Stage};
use kernite::prelude::*;
use kernite::{Matrix, Queue, Result, TensorMap, hint};

use crate::schedule::{fitting_stages, own_tiles, persistent_grid, sizes};

/// The rows and the columns of a block's tile.
const TILE: usize = 128;

/// The stages of each factor.
type Stages<const DEPTH: usize> = (Stage<f64, TILE, DEPTH>, Stage<f64, DEPTH, TILE>);

/// Sets `c` to `a × b`.
pub fn multiply(
    queue: &impl Queue,
    factors: [Matrix<f64>; 2],
    c: &mut DeviceSlice<f64>,
) -> Result<()> {
    kernite::tune(queue, sizes(factors, c.len()), &[16, 32], |queue, depth| match depth {
        16 => launch::<16>(queue, factors, c),
        _ => launch::<32>(queue, factors, c),
    })?;
    Ok(())
}

fn launch<const DEPTH: usize>(
    queue: &impl Queue,
    [a, b]: [Matrix<f64>; 2],
    c: &mut DeviceSlice<f64>,
) -> Result<()> {
    let bytes = |stages| block::carved_bytes::<Stages<DEPTH>>([stages; 2]);
    let stages = fitting_stages(queue.device(), 1..=6, bytes);
    let grid = persistent_grid(
        queue.device(),
        [a.rows(), b.columns()].map(|it| it.div_ceil(TILE)),
        1,
        384,
    );
    dgemm::<DEPTH>::launch(queue, grid.shared_bytes(bytes(stages)), a, b, c, stages)
}

/// The depth that both fragments have in place of `k`. Half a warp then reads each bank once.
fn shuffled(k: usize) -> usize {
    let (lane, slot) = (k % 8 / 2, k / 8 * 2 + k % 2);
    lane / 2 * 8 + (lane ^ slot) * 2 + lane % 2
}

#[kernel(block = 384)]
fn dgemm<const DEPTH: usize>(
    a: TensorMap<f64, TILE, DEPTH>,
    b: TensorMap<f64, DEPTH, TILE>,
    c: &[Slot<f64>],
    stages: usize,
) {
    let (a_stages, b_stages) = block::carve_shared::<Stages<DEPTH>>([stages; 2]);
    let (rows, columns, steps) = (a.rows(), b.columns(), a.columns().div_ceil(DEPTH));
    let tiles = own_tiles([rows.div_ceil(TILE), columns.div_ceil(TILE)])
        .map(|(row, column)| (row * TILE, column * TILE));

    pipeline::run(
        (Pipeline::new(a_stages), Pipeline::new(b_stages)),
        |_, (a_sender, b_sender)| {
            for (top, left) in tiles.clone() {
                for step in 0..steps {
                    a_sender.load(a, (top, step * DEPTH));
                    b_sender.load(b, (step * DEPTH, left));
                }
            }
        },
        |group, (a, b)| {
            // A warp sums 64 rows, and a column for each of its lanes.
            let (row, column) = (64 * group.index(), group.rank() / warp::size() * warp::size());
            let across = warp::size() / SIDE;
            for (top, left) in tiles.clone() {
                let mut sums = [[Accumulator::zero(); 4]; 4];
                for _ in 0..steps {
                    let (a, b) = (a.wait(), b.wait());
                    for depth in (0..DEPTH / SIDE).map(|slice| slice * SIDE) {
                        hint::unroll_fully();
                        let rights: [_; 4] = from_fn(|j| {
                            let first = column + j % across * SIDE;
                            Right::from_fn(|k, n| b[(depth + shuffled(k), first + n)].get())
                        });
                        for (i, sums) in sums.iter_mut().enumerate() {
                            hint::unroll_fully();
                            let left = Left::from_fn(|m, k| {
                                a[(row + i * SIDE + m, depth + shuffled(k))].get()
                            });
                            for j in 0..4 {
                                hint::unroll_fully();
                                if j < across {
                                    sums[j].add_product(&left, &rights[j]);
                                }
                            }
                        }
                    }
                }
                for n in 0..16 {
                    hint::unroll_fully();
                    let (i, j) = (n / 4, n % 4);
                    sums[i][j].for_each(|m, n, sum| {
                        let (row, column) =
                            (top + row + i * SIDE + m, left + column + j * SIDE + n);
                        if j < across && row < rows && column < columns {
                            c[row * columns + column].set(sum);
                        }
                    });
                }
            }
        },
    );
}
