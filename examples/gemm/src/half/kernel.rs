//! The kernels for 16-bit matrices.

use kernite::pipeline::{self, Outbox, Pipeline, Stage};
use kernite::prelude::*;
use kernite::warpgroup::{Half, Rounded};
use kernite::{TensorMap, TensorMapMut};

use crate::schedule::own_tiles;

/// The stages of `a`, those of `b`, those through which the consumers store their sums, and one for a tile's biases.
pub type Stages<T, Out, const ROWS: usize, const COLUMNS: usize, const DEPTH: usize> =
    (Stage<T, ROWS, DEPTH>, Stage<T, DEPTH, COLUMNS>, Stage<Out, 64, 64>, Stage<f32, 8, 32>);

/// The stages through which each consumer stores. They take 16 KiB.
pub const fn outbox_stages<Out>() -> usize {
    4 / size_of::<Out>()
}

/// Sets each element of `c` to `finish(sum, bias)`, with its sum in `a × b` and its column's bias.
///
/// A block makes tiles of `ROWS` × `COLUMNS`, with a consumer for each 64 rows. The blocks of a
/// cluster take tiles in one column, and so need the same tiles of `b`.
/// If `c` has several matrices, each gets the sums over one part of the depth.
#[kernel(block = 128 + 2 * ROWS, cluster = CLUSTER, fast_math)]
pub fn gemm<
    T,
    Out,
    const ROWS: usize,
    const COLUMNS: usize,
    const DEPTH: usize,
    const CLUSTER: usize,
>(
    a: TensorMap<T, ROWS, DEPTH>,
    b: TensorMap<T, DEPTH, COLUMNS>,
    bias: &[f32],
    c: TensorMapMut<Out, 64, 64>,
    stages: usize,
    finish: impl Fn(f32, f32) -> f32,
) where
    T: Half,
    Out: Rounded<f32>,
{
    let outs = outbox_stages::<Out>();
    let (a_stages, b_stages, c_stages, bias_stage) = block::carve_shared::<
        Stages<T, Out, ROWS, COLUMNS, DEPTH>,
    >([stages, stages, ROWS / 64 * outs, 1]);
    let across = c.columns().div_ceil(COLUMNS);
    let tiles = own_tiles([c.rows().div_ceil(ROWS), c.count() * across])
        .map(|(row, column)| (column / across, row * ROWS, column % across * COLUMNS));
    let steps = a.columns().div_ceil(c.count() * DEPTH);

    pipeline::run(
        (Pipeline::new(a_stages), Pipeline::multicast(b_stages), Pipeline::new(bias_stage)),
        |group, (a_sender, b_sender, bias_sender)| {
            for (part, top, left) in tiles.clone() {
                for step in part * steps..(part + 1) * steps {
                    a_sender.load(a, (top, step * DEPTH));
                    b_sender.load(b, (step * DEPTH, left));
                }
                // The tensor cores would be idle while a consumer waited for these loads.
                bias_sender.fill(|biases| {
                    for n in (group.rank()..COLUMNS).step_by(128) {
                        biases[(n / 32, n % 32)].set(bias.get(left + n).copied().unwrap_or(0.0));
                    }
                });
            }
        },
        |group, (a, b, biases)| {
            let mut outbox = Outbox::new(group, c, &c_stages[group.index() * outs..][..outs]);
            let own = 64 * group.index();
            for (part, top, left) in tiles.clone() {
                let mut product = group.multiply(a.wait().part(own, 0), b.wait());
                for _ in 1..steps {
                    product = product.then(a.wait().part(own, 0), b.wait());
                }
                let (sums, biases) = (product.wait(), biases.wait());
                let finish = |_, n, sum| finish(sum, biases[(n / 32, n % 32)].get());
                outbox.store_with((part, top + own, left), &sums, finish);
            }
        },
    );
}

/// Adds up the matrices of `parts`, whose rows have so many `columns`, and finishes the sums as [`gemm()`] does.
#[kernel(fast_math)]
pub fn add_parts<T: Rounded<f32>>(
    parts: &[f32],
    columns: usize,
    bias: &[f32],
    c: Disjoint<T>,
    finish: impl Fn(f32, f32) -> f32,
) {
    let len = c.len();
    for (i, element) in c {
        let sum = (0..parts.len() / len).map(|part| parts[part * len + i]).sum();
        *element = T::from_sum(finish(sum, bias.get(i % columns).copied().unwrap_or_default()));
    }
}
