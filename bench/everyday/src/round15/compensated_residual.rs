//! The residual of a sparse system in twice the precision of `f64`, for iterative refinement. Eight
//! lanes share a row.

use crate::prelude::*;

const LANES: usize = 8;

/// A rounded value, and what its rounding lost.
type Compensated = (f64, f64);

fn product(a: f64, b: f64) -> Compensated {
    let rounded = a * b;
    (rounded, a.mul_add(b, -rounded))
}

fn sum((a, a_lost): Compensated, (b, b_lost): Compensated) -> Compensated {
    let rounded = a + b;
    let from_b = rounded - a;
    (rounded, (a - (rounded - from_b)) + (b - from_b) + (a_lost + b_lost))
}

#[kernel(block = 256, exact)]
fn compensated_residual(
    starts: &[u32],
    columns: &[u32],
    values: &[f64],
    solution: &[f64],
    loads: &[f64],
    residuals: &[Slot<f64>],
) {
    let (row, tile) = (thread::global_index() / LANES, warp::tile::<LANES>());
    let Some(&load) = loads.get(row) else { return };
    let own = (starts[row] as usize + tile.rank()..starts[row + 1] as usize)
        .step_by(LANES)
        .map(|k| product(values[k], solution[columns[k] as usize]))
        .fold((0.0, 0.0), sum);
    let (total, lost) = tile.reduce(own, sum);
    if tile.rank() == 0 {
        residuals[row].set(load - total - lost);
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let n = trial.size(1 << 20);
    let rows = trial.draw(n, |rng, row| {
        let count = rng.usize(20..60);
        (0..count).map(|k| ((row + n + 3 * k + rng.usize(..3) - 60) % n) as u32).collect::<Vec<_>>()
    });
    let (columns, starts) = trial.upload_lists(&rows)?;
    // With whole numbers the host can be exact.
    let whole = |rng: &mut Rng| rng.i64(-1 << 40..1 << 40) as f64;
    let (values, solution) = (trial.random(columns.len(), whole)?, trial.random(n, whole)?);
    let factors = |row: usize| {
        (starts[row] as usize..starts[row + 1] as usize)
            .map(|k| (values[k], solution[columns[k] as usize]))
    };
    let loads =
        trial.upload(trial.draw(n, |_, row| factors(row).map(|(a, b)| a * b).sum::<f64>()))?;
    trial.compare(Job {
        shape: Shape::cover(n * LANES, 256),
        output: (n, f64::NAN),
        ours: &|device, grid, to| {
            let (starts, columns, values) = (&starts.buffer, &columns.buffer, &values.buffer);
            let (solution, loads) = (&solution.buffer, &loads.buffer);
            compensated_residual::launch(device, grid, starts, columns, values, solution, loads, to)
        },
        twin: &[&starts, &columns, &values, &solution, &loads, &n],
        expected: &|row| {
            let exact: i128 = factors(row).map(|(a, b)| a as i128 * b as i128).sum();
            (loads[row] as i128 - exact) as f64
        },
        agreement: within(1e-12),
    })
}
