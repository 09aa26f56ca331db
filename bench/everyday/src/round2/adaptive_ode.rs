//! Van der Pol oscillators in `f64`, by the Bogacki-Shampine method with steps that adapt.

use std::array;

use crate::prelude::*;

const TOLERANCE: f64 = 1e-4;
const MOST_STEPS: usize = 10_000;

/// `y` moved for a time `h` along a weighted sum of slopes.
fn advance<const N: usize>(y: [f64; N], h: f64, slopes: &[(f64, [f64; N])]) -> [f64; N] {
    array::from_fn(|i| y[i] + h * slopes.iter().map(|(weight, k)| weight * k[i]).sum::<f64>())
}

fn integrate<const N: usize>(
    slope: impl Fn([f64; N]) -> [f64; N],
    mut y: [f64; N],
    duration: f64,
) -> Option<[f64; N]> {
    let (mut left, mut h, mut k1) = (duration, 0.01_f64, slope(y));
    for _ in 0..MOST_STEPS {
        h = h.min(left);
        let k2 = slope(advance(y, h, &[(0.5, k1)]));
        let k3 = slope(advance(y, h, &[(0.75, k2)]));
        let next = advance(y, h, &[(2.0 / 9.0, k1), (1.0 / 3.0, k2), (4.0 / 9.0, k3)]);
        let k4 = slope(next);
        let rough = advance(y, h, &[(7.0 / 24.0, k1), (0.25, k2), (1.0 / 3.0, k3), (0.125, k4)]);
        let error = next.iter().zip(rough).map(|(a, b)| (a - b).abs()).fold(1e-30, f64::max);
        if error <= TOLERANCE {
            (y, k1, left) = (next, k4, left - h);
            if left <= 0.0 {
                return Some(y);
            }
        }
        h *= (0.9 * (TOLERANCE / error).cbrt()).clamp(0.2, 4.0);
    }
    None
}

fn oscillate(damping: f64, duration: f64) -> [f64; 2] {
    let slope = |[x, v]: [f64; 2]| [v, damping * (1.0 - x * x) * v - x];
    integrate(slope, [2.0, 0.0], duration).unwrap_or_default()
}

#[kernel(block = 128)]
fn adaptive_ode(dampings: &[f64], duration: f64, states: Disjoint<[f64; 2]>) {
    for (i, state) in states {
        *state = oscillate(dampings[i], duration);
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let (n, duration) = (trial.size(1 << 18), 10.0);
    let dampings = trial.random(n, |rng| 0.2 + 4.0 * rng.f64())?;
    trial.compare(Job {
        shape: Shape::cover(n, 128),
        output: (n, [f64::NAN; 2]),
        ours: &|device, grid, to| {
            adaptive_ode::launch(device, grid, &dampings.buffer, duration, to)
        },
        twin: &[&dampings, &duration, &n],
        expected: &|i| oscillate(dampings[i], duration),
        agreement: within(1e-7).but_for(0.001),
    })
}
