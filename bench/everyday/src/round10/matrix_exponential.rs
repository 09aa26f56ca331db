//! The exponentials of small matrices in `f64`, by scaling, a Taylor series and squaring.

use std::array::from_fn;

use crate::prelude::*;

const N: usize = 4;
const TERMS: u32 = 12;

type Matrix = [[f64; N]; N];

fn product(a: &Matrix, b: &Matrix) -> Matrix {
    a.map(|row| from_fn(|column| row.iter().zip(b).map(|(a, b)| a * b[column]).sum()))
}

/// The identity plus a multiple of a matrix.
fn shifted(matrix: &Matrix, factor: f64) -> Matrix {
    from_fn(|r| from_fn(|c| matrix[r][c] * factor + if r == c { 1.0 } else { 0.0 }))
}

fn exponential(matrix: &Matrix) -> Matrix {
    let row_sums = matrix.iter().map(|row| row.iter().map(|it| it.abs()).sum());
    let norm = row_sums.fold(0.0, f64::max);
    let halvings = (norm.log2().ceil() as i32 + 1).max(0);
    let scale = 0.5_f64.powi(halvings);
    let mut result = shifted(matrix, scale / f64::from(TERMS));
    for term in (1..TERMS).rev() {
        result = shifted(&product(matrix, &result), scale / f64::from(term));
    }
    (0..halvings).fold(result, |result, _| product(&result, &result))
}

#[kernel(block = 128)]
fn matrix_exponential(matrices: &[Matrix], exponentials: Disjoint<Matrix>) {
    for (i, result) in exponentials {
        *result = exponential(&matrices[i]);
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let n = trial.size(1 << 21);
    // The rates of a Markov chain, times a span of time.
    let matrices = trial.random(n, |rng| {
        let span = 0.05 + 4.0 * rng.f64();
        from_fn(|r| {
            let mut row: [f64; N] = from_fn(|_| span * rng.f64());
            row[r] -= row.iter().sum::<f64>();
            row
        })
    })?;
    trial.compare(Job {
        shape: Shape::cover(n, 128),
        output: (n, [[f64::NAN; N]; N]),
        ours: &|device, grid, to| matrix_exponential::launch(device, grid, &matrices.buffer, to),
        twin: &[&matrices, &n],
        expected: &|i| exponential(&matrices[i]),
        agreement: within(1e-10),
    })
}
