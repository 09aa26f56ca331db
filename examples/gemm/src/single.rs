//! The product of `f32` matrices, in full precision and so without the tensor cores.

use std::array::from_fn;

use kernite::pipeline::{self, Pipeline, Stage};
use kernite::prelude::*;
use kernite::{TensorMap, hint};

use crate::schedule::own_tiles;

/// The stages of each factor.
pub type Stages<const ROWS: usize, const COLUMNS: usize, const DEPTH: usize> =
    (Stage<f32, ROWS, DEPTH>, Stage<f32, DEPTH, COLUMNS>);

/// Sets `c` to `a × b`. Each thread sums `DOWN` rows of `ACROSS` packets.
#[kernel(block = 128 + ROWS * COLUMNS / (4 * DOWN * ACROSS))]
pub fn sgemm<
    const ROWS: usize,
    const COLUMNS: usize,
    const DEPTH: usize,
    const DOWN: usize,
    const ACROSS: usize,
    const UNROLL: usize,
    const ORDER: usize,
    const STORE: usize,
    const AW: usize,
>(
    a: TensorMap<f32, ROWS, DEPTH>,
    b: TensorMap<f32, DEPTH, COLUMNS>,
    c: &[Slot<Packet<f32, 4>>],
    stages: usize,
    alpha: f32,
) {
    let (a_stages, b_stages) = block::carve_shared::<Stages<ROWS, COLUMNS, DEPTH>>([stages; 2]);
    let (rows, columns, steps) = (a.rows(), b.columns(), a.columns().div_ceil(DEPTH));
    let tiles = own_tiles([rows.div_ceil(ROWS), columns.div_ceil(COLUMNS)])
        .map(|(row, column)| (row * ROWS, column * COLUMNS));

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
            // 32 neighbours form 4 rows of 8, so that they read few distinct packets.
            let (team, lane) = (4 * group.index() + group.rank() / 32, group.rank() % 32);
            let teams = COLUMNS / (32 * ACROSS);
            let row = |i: usize| (team / teams * DOWN + i) * 4 + lane / 8;
            let column = |j: usize| (team % teams * ACROSS + j) * 32 + lane % 8 * 4;
            for (top, left) in tiles.clone() {
                let mut sums = [[[0.0; 4]; ACROSS]; DOWN];
                for _ in 0..steps {
                    let (a, b) = (a.wait(), b.wait());
                    for first in (0..DEPTH / UNROLL).map(|turn| UNROLL * turn) {
                        hint::unroll::<1>();
                        let mut lefts = [[0.0; 4]; DOWN];
                        for k in 0..UNROLL {
                            hint::unroll_fully();
                            for i in 0..DOWN {
                                hint::unroll_fully();
                                let width =
                                    if AW == 3 { if i % 2 == 0 { 4 } else { 1 } } else { AW };
                                if k % width == 0 {
                                    match width {
                                        4 => lefts[i] = a.packet::<4>(row(i), first + k).get().0,
                                        2 => {
                                            [lefts[i][k % 4], lefts[i][(k + 1) % 4]] =
                                                a.packet::<2>(row(i), first + k).get().0
                                        }
                                        _ => lefts[i][k % 4] = a[(row(i), first + k)].get(),
                                    }
                                }
                            }
                            let rights: [_; ACROSS] =
                                from_fn(|j| b.packet::<4>(first + k, column(j)).get());
                            for n in 0..DOWN * ACROSS * 4 {
                                hint::unroll_fully();
                                let (i, j) = match ORDER {
                                    0 => (n / (4 * ACROSS), n % (4 * ACROSS)),
                                    2 => (
                                        n / (4 * ACROSS),
                                        if n / (4 * ACROSS) % 2 == 0 {
                                            n % (4 * ACROSS)
                                        } else {
                                            4 * ACROSS - 1 - n % (4 * ACROSS)
                                        },
                                    ),
                                    _ => (
                                        if n / DOWN % 2 == 0 {
                                            n % DOWN
                                        } else {
                                            DOWN - 1 - n % DOWN
                                        },
                                        n / DOWN,
                                    ),
                                };
                                sums[i][j / 4][j % 4] += lefts[i][k % 4] * rights[j / 4][j % 4];
                            }
                        }
                    }
                }
                for n in 0..DOWN * ACROSS {
                    hint::unroll_fully();
                    let (row, column) = (top + row(n / ACROSS), left + column(n % ACROSS));
                    if row < rows && column < columns {
                        c[(row * columns + column) / 4].set(Packet(
                            sums[n / ACROSS][n % ACROSS]
                                .map(|it| if STORE == 1 { it * alpha } else { it }),
                        ));
                    }
                }
            }
        },
    );
}

/// The stages with a transposed.
pub type Turned<const ROWS: usize, const COLUMNS: usize, const DEPTH: usize> =
    (Stage<f32, DEPTH, ROWS>, Stage<f32, DEPTH, COLUMNS>);

/// Experiment.
#[kernel(block = 128 + ROWS * COLUMNS / (4 * DOWN * ACROSS))]
pub fn sgemt<
    const ROWS: usize,
    const COLUMNS: usize,
    const DEPTH: usize,
    const DOWN: usize,
    const ACROSS: usize,
    const UNROLL: usize,
    const ORDER: usize,
    const STORE: usize,
    const PRE: usize,
>(
    a: TensorMap<f32, DEPTH, ROWS>,
    b: TensorMap<f32, DEPTH, COLUMNS>,
    c: &[Slot<Packet<f32, 4>>],
    stages: usize,
    alpha: f32,
) {
    let (a_stages, b_stages) = block::carve_shared::<Turned<ROWS, COLUMNS, DEPTH>>([stages; 2]);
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
            let (team, lane) = (4 * group.index() + group.rank() / 32, group.rank() % 32);
            let teams = COLUMNS / (32 * ACROSS);
            let row = |i: usize| (team / teams * (DOWN / 4) + i / 4) * 16 + lane / 8 * 4 + i % 4;
            let column = |j: usize| (team % teams * ACROSS + j) * 32 + lane % 8 * 4;
            for (top, left) in tiles.clone() {
                let mut sums = [[[0.0; 4]; ACROSS]; DOWN];
                for _ in 0..steps {
                    let (a, b) = (a.wait(), b.wait());
                    let fetch = |k: usize| -> ([_; 4], [_; ACROSS]) {
                        (
                            from_fn(|i| a.packet::<4>(k, row(4 * i % DOWN)).get()),
                            from_fn(|j| b.packet::<4>(k, column(j)).get()),
                        )
                    };
                    let mut next = fetch(0);
                    for first in (0..DEPTH / UNROLL).map(|turn| UNROLL * turn) {
                        hint::unroll::<1>();
                        for k in 0..UNROLL {
                            hint::unroll_fully();
                            let (lefts, rights) = if PRE == 1 {
                                std::mem::replace(&mut next, fetch((first + k + 1) % DEPTH))
                            } else {
                                fetch(first + k)
                            };
                            for n in 0..DOWN * ACROSS * 4 {
                                hint::unroll_fully();
                                let (i, j) = match ORDER {
                                    0 => (n / (4 * ACROSS), n % (4 * ACROSS)),
                                    2 => (
                                        n / (4 * ACROSS),
                                        if n / (4 * ACROSS) % 2 == 0 {
                                            n % (4 * ACROSS)
                                        } else {
                                            4 * ACROSS - 1 - n % (4 * ACROSS)
                                        },
                                    ),
                                    _ => (
                                        if n / DOWN % 2 == 0 {
                                            n % DOWN
                                        } else {
                                            DOWN - 1 - n % DOWN
                                        },
                                        n / DOWN,
                                    ),
                                };
                                sums[i][j / 4][j % 4] += lefts[i / 4][i % 4] * rights[j / 4][j % 4];
                            }
                        }
                    }
                }
                for n in 0..DOWN * ACROSS {
                    hint::unroll_fully();
                    let (row, column) = (top + row(n / ACROSS), left + column(n % ACROSS));
                    if row < rows && column < columns {
                        c[(row * columns + column) / 4].set(Packet(
                            sums[n / ACROSS][n % ACROSS]
                                .map(|it| if STORE == 1 { it * alpha } else { it }),
                        ));
                    }
                }
            }
        },
    );
}
/// Temp.
pub fn multiply(
    queue: &impl kernite::Queue,
    [a, b]: [kernite::Matrix<f32>; 2],
    c: &mut DeviceSlice<f32>,
) -> kernite::Result<()> {
    let grid = crate::schedule::persistent_grid(
        queue.device(),
        [a.rows() / 128, b.columns() / 256],
        1,
        384,
    )
    .shared_bytes(193 << 10);
    sgemm::<128, 256, 32, 8, 4, 8, 0, 0, 4>::launch(queue, grid, a, b, &mut c.cast_mut()?, 4, 1.0)
}
