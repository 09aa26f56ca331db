//! The product of `f32` matrices, in full precision and so without the tensor cores.

use std::array::from_fn;

use kernite::pipeline::{self, Pipeline, Stage};
use kernite::prelude::*;
use kernite::{Matrix, Queue, Result, TensorMap, hint};

use crate::schedule::{fitting_stages, own_tiles, persistent_grid, sizes};
use crate::transpose::transpose;

/// A block's tile.
const ROWS: usize = 128;
const COLUMNS: usize = 256;

/// A thread sums so many rows of so many packets.
const DOWN: usize = 8;
const ACROSS: usize = 4;

type Stages<const DEPTH: usize> = (Stage<f32, DEPTH, ROWS>, Stage<f32, DEPTH, COLUMNS>);

/// Sets `c` to `a × b`.
pub fn multiply(
    queue: &impl Queue,
    factors @ [a, b]: [Matrix<f32>; 2],
    c: &mut DeviceSlice<f32>,
) -> Result<()> {
    let sizes @ [rows, _, depth] = sizes(factors, c.len());
    // Packets that run along the depth would put all of a step's left factors in one bank of registers.
    let mut turned = queue.scratch(depth * rows.next_multiple_of(4))?;
    transpose(queue, a, turned.matrix_mut(depth, rows.next_multiple_of(4))?)?;
    let factors = [turned.matrix(depth, rows.next_multiple_of(4))?.first_columns(rows)?, b];
    kernite::tune(queue, sizes, &[[32, 16], [64, 8], [64, 16]], |queue, steps| match steps {
        [32, _] => launch::<32, 16>(queue, factors, c),
        [_, 8] => launch::<64, 8>(queue, factors, c),
        _ => launch::<64, 16>(queue, factors, c),
    })?;
    Ok(())
}

fn launch<const DEPTH: usize, const UNROLL: usize>(
    queue: &impl Queue,
    [a, b]: [Matrix<f32>; 2],
    c: &mut DeviceSlice<f32>,
) -> Result<()> {
    let bytes = |stages| block::carved_bytes::<Stages<DEPTH>>([stages; 2]);
    let stages = fitting_stages(queue.device(), 1..=4, bytes);
    let tiles = [a.columns().div_ceil(ROWS), b.columns().div_ceil(COLUMNS)];
    let grid = persistent_grid(queue.device(), tiles, 1, 384).shared_bytes(bytes(stages));
    sgemm::<DEPTH, UNROLL>::launch(queue, grid, a, b, &mut c.cast_mut()?, stages)
}

/// `a` is transposed.
#[kernel(block = 384)]
fn sgemm<const DEPTH: usize, const UNROLL: usize>(
    a: TensorMap<f32, DEPTH, ROWS>,
    b: TensorMap<f32, DEPTH, COLUMNS>,
    c: &[Slot<Packet<f32, 4>>],
    stages: usize,
) {
    let (a_stages, b_stages) = block::carve_shared::<Stages<DEPTH>>([stages; 2]);
    let (rows, columns, steps) = (a.columns(), b.columns(), a.rows().div_ceil(DEPTH));
    let tiles = own_tiles([rows.div_ceil(ROWS), columns.div_ceil(COLUMNS)])
        .map(|(row, column)| (row * ROWS, column * COLUMNS));

    pipeline::run(
        (Pipeline::new(a_stages), Pipeline::new(b_stages)),
        |_, (a_sender, b_sender)| {
            for (top, left) in tiles.clone() {
                for step in 0..steps {
                    a_sender.load(a, (step * DEPTH, top));
                    b_sender.load(b, (step * DEPTH, left));
                }
            }
        },
        |group, (a, b)| {
            // 32 neighbours form 4 rows of 8, so that they read few distinct packets.
            let (team, lane) = (4 * group.index() + group.rank() / 32, group.rank() % 32);
            let teams = COLUMNS / (32 * ACROSS);
            let row = |i: usize| (team / teams * (DOWN / 4) + i / 4) * 16 + lane / 8 * 4 + i % 4;
            let column = |j: usize| (team % teams * ACROSS + j) * 32 + lane % 8 * 4;
            for (top, left) in tiles.clone() {
                let mut sums = [[[0.0; 4]; ACROSS]; DOWN];
                for _ in 0..steps {
                    let (a, b) = (a.wait(), b.wait());
                    for first in (0..DEPTH / UNROLL).map(|turn| UNROLL * turn) {
                        hint::unroll::<1>();
                        for k in 0..UNROLL {
                            hint::unroll_fully();
                            let lefts: [_; DOWN / 4] =
                                from_fn(|i| a.packet::<4>(first + k, row(4 * i)).get());
                            let rights: [_; ACROSS] =
                                from_fn(|j| b.packet::<4>(first + k, column(j)).get());
                            for n in 0..DOWN * ACROSS * 4 {
                                hint::unroll_fully();
                                let (i, j) = (n / (4 * ACROSS), n % (4 * ACROSS));
                                sums[i][j / 4][j % 4] += lefts[i / 4][i % 4] * rights[j / 4][j % 4];
                            }
                        }
                    }
                }
                for n in 0..DOWN * ACROSS {
                    hint::unroll_fully();
                    let (row, column) = (top + row(n / ACROSS), left + column(n % ACROSS));
                    if row < rows && column < columns {
                        c[(row * columns + column) / 4].set(Packet(sums[n / ACROSS][n % ACROSS]));
                    }
                }
            }
        },
    );
}
