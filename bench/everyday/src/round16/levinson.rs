//! Solves symmetric Toeplitz systems in `f64` by Levinson's recursion, with a thread for each.

use std::array::from_fn;

use crate::prelude::*;

const ORDER: usize = 12;

type Vector = [f64; ORDER];

/// The matrix is positive definite, and `lags` is its first row.
fn solve(lags: &Vector, right: &Vector) -> Vector {
    let (mut predictor, mut solution) = ([0.0; ORDER], [0.0; ORDER]);
    let mut error = lags[0];
    (predictor[0], solution[0]) = (1.0, right[0] / error);
    for order in 1..ORDER {
        let last_row = |vector: &Vector| -> f64 {
            vector.iter().zip(lags[1..=order].iter().rev()).map(|(a, b)| a * b).sum()
        };
        let (reflection, old) = (-last_row(&predictor) / error, predictor);
        for (it, mirrored) in predictor[1..].iter_mut().zip(old[..order].iter().rev()) {
            *it += reflection * mirrored;
        }
        error *= 1.0 - reflection * reflection;
        let gain = (right[order] - last_row(&solution)) / error;
        for (it, mirrored) in solution.iter_mut().zip(predictor[..=order].iter().rev()) {
            *it += gain * mirrored;
        }
    }
    solution
}

#[kernel(block = 128)]
fn levinson(lags: &[Vector], rights: &[Vector], solutions: Disjoint<Vector>) {
    for (i, solution) in solutions {
        *solution = solve(&lags[i], &rights[i]);
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let n = trial.size(1 << 21);
    // The autocorrelation of a damped tone in white noise.
    let lags = trial.random(n, |rng| -> Vector {
        let (decay, pitch) = (0.5 + 0.45 * rng.f64(), 3.0 * rng.f64());
        from_fn(|k| if k == 0 { 1.1 } else { decay.powi(k as i32) * (pitch * k as f64).cos() })
    })?;
    let solutions = trial.draw(n, |rng, _| rng.array::<ORDER>(-1.0, 1.0).map(f64::from));
    let rights = trial.upload(trial.draw(n, |_, i| -> Vector {
        from_fn(|row| (0..ORDER).map(|k| lags[i][row.abs_diff(k)] * solutions[i][k]).sum())
    }))?;
    trial.compare(Job {
        shape: Shape::cover(n, 128),
        output: (n, [f64::NAN; ORDER]),
        ours: &|device, grid, to| levinson::launch(device, grid, &lags.buffer, &rights.buffer, to),
        twin: &[&lags, &rights, &n],
        expected: &|i| solutions[i],
        agreement: within(1e-11),
    })
}
