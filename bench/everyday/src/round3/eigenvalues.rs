//! The eigenvalues of small symmetric matrices in order, by Jacobi's rotations until they converge.

use std::array;

use crate::prelude::*;

const N: usize = 4;
const MOST_SWEEPS: usize = 12;

type Matrix = [[f32; N]; N];

fn pairs() -> impl Iterator<Item = (usize, usize)> {
    (0..N).flat_map(|p| (p + 1..N).map(move |q| (p, q)))
}

/// Makes the entry `(p, q)` zero.
fn rotate(a: &mut Matrix, p: usize, q: usize) {
    let theta = (a[q][q] - a[p][p]) / (2.0 * a[p][q]);
    let tangent = 1.0_f32.copysign(theta) / (theta.abs() + (theta * theta + 1.0).sqrt());
    let cosine = 1.0 / (tangent * tangent + 1.0).sqrt();
    let sine = tangent * cosine;
    a[p][p] -= tangent * a[p][q];
    a[q][q] += tangent * a[p][q];
    (a[p][q], a[q][p]) = (0.0, 0.0);
    for k in (0..N).filter(|&k| k != p && k != q) {
        let (x, y) = (a[k][p], a[k][q]);
        (a[k][p], a[k][q]) = (cosine * x - sine * y, sine * x + cosine * y);
        (a[p][k], a[q][k]) = (a[k][p], a[k][q]);
    }
}

fn diagonalise(mut a: Matrix) -> [f32; N] {
    for _ in 0..MOST_SWEEPS {
        if pairs().map(|(p, q)| a[p][q].abs()).sum::<f32>() < 1e-6 {
            break;
        }
        for (p, q) in pairs() {
            if a[p][q].abs() > 1e-8 {
                rotate(&mut a, p, q);
            }
        }
    }
    let mut values = array::from_fn(|i| a[i][i]);
    for (p, q) in pairs() {
        (values[p], values[q]) = (values[p].min(values[q]), values[p].max(values[q]));
    }
    values
}

#[kernel(block = 128)]
fn eigenvalues(matrices: &[Matrix], spectra: Disjoint<[f32; N]>) {
    for (i, spectrum) in spectra {
        *spectrum = diagonalise(matrices[i]);
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let n = trial.size(1 << 21);
    let matrices = trial.random(n, |rng| {
        let mut matrix: Matrix = [(); N].map(|()| rng.array(-1.0, 1.0));
        pairs().for_each(|(p, q)| matrix[q][p] = matrix[p][q]);
        matrix
    })?;
    trial.compare(Job {
        shape: Shape::cover(n, 128),
        output: (n, [f32::NAN; N]),
        ours: &|device, grid, to| eigenvalues::launch(device, grid, &matrices.buffer, to),
        twin: &[&matrices, &n],
        expected: &|i| diagonalise(matrices[i]),
        agreement: within(1e-5),
    })
}
