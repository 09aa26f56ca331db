//! Transposes a matrix, with copies of tiles in both directions.

use std::array::from_fn;

use kernite::pipeline::{self, Outbox, Pipeline, Stage};
use kernite::prelude::*;
use kernite::{Matrix, MatrixMut, Queue, Result, TensorMap, TensorMapMut};

use crate::schedule::{fitting_stages, own_tiles, persistent_grid};

const SIDE: usize = 64;

type Stages = (Stage<f32, SIDE, SIDE>, Stage<f32, SIDE, SIDE>);

pub fn transpose(queue: &impl Queue, from: Matrix<f32>, to: MatrixMut<f32>) -> Result<()> {
    let bytes = |stages| block::carved_bytes::<Stages>([stages, 2]);
    let stages = fitting_stages(queue.device(), 1..=6, bytes);
    let tiles = [from.rows(), from.columns()].map(|it| it.div_ceil(SIDE));
    let grid = persistent_grid(queue.device(), tiles, 1, 256).shared_bytes(bytes(stages));
    turn::launch(queue, grid, from, to, stages)
}

#[kernel(block = 256)]
fn turn(from: TensorMap<f32, SIDE, SIDE>, to: TensorMapMut<f32, SIDE, SIDE>, stages: usize) {
    let (inputs, outputs) = block::carve_shared::<Stages>([stages, 2]);
    let tiles = own_tiles([from.rows().div_ceil(SIDE), from.columns().div_ceil(SIDE)])
        .map(|(row, column)| (row * SIDE, column * SIDE));
    pipeline::run(
        Pipeline::new(inputs),
        |_, sender| tiles.clone().for_each(|corner| sender.load(from, corner)),
        |group, receiver| {
            let mut outbox = Outbox::new(group, to, outputs);
            for (top, left) in tiles.clone() {
                let input = receiver.wait();
                outbox.send((left, top), |output| {
                    // Neighbours take squares of 4 × 4 along a diagonal, so that no banks conflict.
                    for square in [group.rank(), group.rank() + 128] {
                        let (row, column) = ((square / 16 + square) % 16 * 4, square % 16 * 4);
                        let rows: [_; 4] = from_fn(|n| input.packet::<4>(row + n, column).get());
                        for n in 0..4 {
                            output.packet(column + n, row).set(Packet(rows.map(|it| it[n])));
                        }
                    }
                });
            }
        },
    );
}
