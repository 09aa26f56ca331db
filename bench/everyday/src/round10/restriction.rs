//! The residual of Poisson's equation in `f64`, restricted to multigrid's next coarser grid.

use crate::prelude::*;

const WEIGHTS: [f64; 3] = [0.25, 0.5, 0.25];

/// The fine grid has its boundary, and the coarse one has only inner points.
fn restrict(
    guess: &[f64],
    source: &[f64],
    width: usize,
    scale: f64,
    (x, y): (usize, usize),
) -> f64 {
    let residual = |i: usize| {
        let around = guess[i - 1] + guess[i + 1] + guess[i - width] + guess[i + width];
        source[i] - scale * (4.0 * guess[i] - around)
    };
    let mut sum = 0.0;
    for (row, row_weight) in (2 * y + 1..).zip(WEIGHTS) {
        for (column, column_weight) in (2 * x + 1..).zip(WEIGHTS) {
            sum += row_weight * column_weight * residual(row * width + column);
        }
    }
    sum
}

#[kernel(block = (32, 8))]
fn restriction(guess: &[f64], source: &[f64], scale: f64, coarse: DisjointTiles<f64, 32, 8>) {
    let width = 2 * coarse.width() + 3;
    for (place, value) in coarse.elements() {
        *value = restrict(guess, source, width, scale, place);
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let (side, scale) = (trial.size(3071 * 3071).isqrt(), 16.0);
    let width = 2 * side + 3;
    let guess = trial.random(width * width, |rng| rng.f64())?;
    let source = trial.random(width * width, |rng| rng.f64())?;
    trial.compare(Job {
        shape: Shape::new((side.div_ceil(32), side.div_ceil(8)), (32, 8)),
        output: (side * side, f64::NAN),
        ours: &|device, grid, to| {
            let coarse = to.rows_mut(side)?;
            restriction::launch(device, grid, &guess.buffer, &source.buffer, scale, coarse)
        },
        twin: &[&guess, &source, &scale, &side, &side],
        expected: &|i| restrict(&guess, &source, width, scale, (i % side, i / side)),
        agreement: within(1e-11),
    })
}
