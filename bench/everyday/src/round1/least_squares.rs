//! Fits a polynomial to each series, by the normal equations and Cholesky's method in `f64`.

use crate::prelude::*;

const TERMS: usize = 6;

/// Solves a positive definite system, of which only the lower triangle is read.
fn solve(mut a: [[f64; TERMS]; TERMS], mut b: [f64; TERMS]) -> Option<[f64; TERMS]> {
    for j in 0..TERMS {
        let diagonal = a[j][j] - a[j][..j].iter().map(|it| it * it).sum::<f64>();
        if diagonal <= 0.0 {
            return None;
        }
        a[j][j] = diagonal.sqrt();
        for i in j + 1..TERMS {
            let known: f64 = (0..j).map(|k| a[i][k] * a[j][k]).sum();
            a[i][j] = (a[i][j] - known) / a[j][j];
        }
    }
    for i in 0..TERMS {
        b[i] = (b[i] - (0..i).map(|k| a[i][k] * b[k]).sum::<f64>()) / a[i][i];
    }
    for i in (0..TERMS).rev() {
        b[i] = (b[i] - (i + 1..TERMS).map(|k| a[k][i] * b[k]).sum::<f64>()) / a[i][i];
    }
    Some(b)
}

/// The `samples` of all `count` series are interleaved.
fn fit(samples: &[[f32; 2]], count: usize, series: usize) -> [f64; TERMS] {
    let (mut normal, mut right) = ([[0.0; TERMS]; TERMS], [0.0; TERMS]);
    for &[x, y] in samples.iter().skip(series).step_by(count) {
        let mut powers = [1.0; TERMS];
        for i in 1..TERMS {
            powers[i] = powers[i - 1] * f64::from(x);
        }
        for (i, row) in normal.iter_mut().enumerate() {
            for (entry, power) in row.iter_mut().zip(powers).take(i + 1) {
                *entry += powers[i] * power;
            }
            right[i] += powers[i] * f64::from(y);
        }
    }
    solve(normal, right).unwrap_or_default()
}

#[kernel(block = 128)]
fn least_squares(samples: &[[f32; 2]], fits: Disjoint<[f64; TERMS]>) {
    let count = fits.len();
    for (series, coefficients) in fits {
        *coefficients = fit(samples, count, series);
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let (n, length) = (trial.size(1 << 20), 32);
    let samples = trial.random(n * length, |rng| rng.array(-1.0, 1.0))?;
    trial.compare(Job {
        shape: Shape::cover(n, 128),
        output: (n, [f64::NAN; TERMS]),
        ours: &|device, grid, fits| least_squares::launch(device, grid, &samples.buffer, fits),
        twin: &[&samples, &samples.len(), &n],
        expected: &|series| fit(&samples, n, series),
        agreement: within(1e-7),
    })
}
