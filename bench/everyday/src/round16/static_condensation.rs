//! Eliminates the inner unknowns of quartic quadrilaterals in `f64`, with a block for each element
//! and its matrix in shared memory.

use std::array::from_fn;

use crate::prelude::*;

const INNER: usize = 9;
const OUTER: usize = 16;
const NODES: usize = INNER + OUTER;
const THREADS: usize = 128;

/// The inner unknowns come first.
type Stiffness = [[f64; NODES]; NODES];

#[kernel(block = THREADS)]
fn static_condensation(stiffnesses: &[Stiffness], complements: &[Slot<f64>]) {
    let matrix = shared!([[Slot<f64>; NODES]; NODES]);
    let (element, rank) = (block::index().x, thread::rank());
    let entries = matrix.as_flattened().iter().zip(stiffnesses[element].as_flattened());
    for (entry, &value) in entries.skip(rank).step_by(THREADS) {
        entry.set(value);
    }
    block::sync();
    let (x, y) = (rank % OUTER, rank / OUTER);
    for (pivot, pivot_row) in matrix[..INNER].iter().enumerate() {
        let inverse = pivot_row[pivot].get().recip();
        for row in (pivot + 1 + y..NODES).step_by(THREADS / OUTER) {
            let factor = matrix[row][pivot].get() * inverse;
            for column in (pivot + 1 + x..NODES).step_by(OUTER) {
                matrix[row][column].update(|it| it - factor * pivot_row[column].get());
            }
        }
        block::sync();
    }
    for row in (y..OUTER).step_by(THREADS / OUTER) {
        complements[(element * OUTER + row) * OUTER + x].set(matrix[INNER + row][INNER + x].get());
    }
}

/// The order of elimination does not matter, so the host takes the opposite one.
fn condense_on_host(mut matrix: Stiffness) -> Stiffness {
    for pivot in (0..INNER).rev() {
        let pivot_row = matrix[pivot];
        for row in &mut matrix {
            let factor = row[pivot] / pivot_row[pivot];
            row.iter_mut().zip(pivot_row).for_each(|(it, above)| *it -= factor * above);
        }
    }
    matrix
}

pub fn run(trial: &Trial) -> Outcome {
    let n = trial.size(1 << 16);
    let stiffnesses = trial.random(n, |rng| -> Stiffness {
        from_fn(|row| from_fn(|column| if row == column { 12.0 } else { -0.5 } + rng.f64()))
    })?;
    trial.compare(Job {
        shape: Shape::new(n, THREADS),
        output: (n * OUTER * OUTER, f64::NAN),
        ours: &|device, grid, to| {
            static_condensation::launch(device, grid, &stiffnesses.buffer, to)
        },
        twin: &[&stiffnesses],
        expected: &|i| {
            let condensed = condense_on_host(stiffnesses[i / OUTER / OUTER]);
            condensed[INNER + i / OUTER % OUTER][INNER + i % OUTER]
        },
        agreement: within(1e-12),
    })
}
