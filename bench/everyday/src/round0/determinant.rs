//! Determinants by elimination with pivoting. Each thread copies its matrix from a buffer.

use crate::prelude::*;

const N: usize = 6;
type Matrix = [[f32; N]; N];

fn eliminate(mut matrix: Matrix) -> f32 {
    let mut product = 1.0;
    for k in 0..N {
        let mut pivot = k;
        for row in k + 1..N {
            if matrix[row][k].abs() > matrix[pivot][k].abs() {
                pivot = row;
            }
        }
        if pivot != k {
            matrix.swap(pivot, k);
            product = -product;
        }
        let top = matrix[k];
        product *= top[k];
        for row in &mut matrix[k + 1..] {
            let factor = row[k] / top[k];
            for column in k + 1..N {
                row[column] -= factor * top[column];
            }
        }
    }
    product
}

#[kernel(block = 128)]
fn determinant(matrices: &[Matrix], determinants: Disjoint<f32>) {
    for (i, result) in determinants {
        *result = eliminate(matrices[i]);
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let n = trial.size(1 << 20);
    let matrices = trial.random(n, |rng| [(); N].map(|()| rng.array(-1.0, 1.0)))?;
    trial.compare(Job {
        shape: Shape::cover(n, 128),
        output: (n, f32::NAN),
        ours: &|device, grid, results| determinant::launch(device, grid, &matrices.buffer, results),
        twin: &[&matrices, &n],
        expected: &|i| eliminate(matrices[i]),
        agreement: within(1e-4),
    })
}
