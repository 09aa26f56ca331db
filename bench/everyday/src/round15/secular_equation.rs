//! The eigenvalues of diagonal matrices plus one of rank one in `f64`, as divide and conquer needs
//! them. A block has a matrix, and a thread finds a root by Li's middle way.

use crate::prelude::*;

const ORDER: usize = 64;
const MOST_STEPS: usize = 40;

/// A step to the root of the model that has poles `below` and `above` away, with these slopes.
fn middle_way(value: f64, [below, above]: [f64; 2], slopes: [f64; 2]) -> f64 {
    let a = (below + above) * value - below * above * (slopes[0] + slopes[1]);
    let b = below * above * value;
    let c = value - below * slopes[0] - above * slopes[1];
    let root = (a * a - 4.0 * b * c).abs().sqrt();
    if a <= 0.0 { (a - root) / (2.0 * c) } else { 2.0 * b / (a + root) }
}

/// Each diagonal is in rising order.
#[kernel(block = ORDER)]
fn secular_equation(diagonals: &[f64], updates: &[f64], roots: &[Slot<f64>]) {
    let (poles, weights) = (shared!([Slot<f64>; ORDER]), shared!([Slot<f64>; ORDER]));
    let (i, own) = (thread::global_index(), thread::rank());
    let (floor, weight) = (diagonals[i], updates[i].powi(2));
    poles[own].set(floor);
    weights[own].set(weight);
    let total = block::reduce(weight, |a, b| a + b);
    block::sync();
    let ceiling = poles.get(own + 1).map_or(floor + total, Slot::get);
    let (mut low, mut high, mut root) = (floor, ceiling, 0.5 * (floor + ceiling));
    for _ in 0..MOST_STEPS {
        let (mut value, mut lower_slope, mut upper_slope) = (1.0, 0.0, 0.0);
        for (k, (pole, weight)) in poles.iter().zip(weights).enumerate() {
            let inverse = (pole.get() - root).recip();
            let term = weight.get() * inverse;
            value += term;
            if k <= own {
                lower_slope += term * inverse;
            } else {
                upper_slope += term * inverse;
            }
        }
        if value < 0.0 {
            low = root;
        } else {
            high = root;
        }
        let step = middle_way(value, [floor - root, ceiling - root], [lower_slope, upper_slope]);
        root += step;
        if step.abs() < 1e-10 {
            break;
        }
        if root <= low || root >= high {
            root = 0.5 * (low + high);
        }
    }
    roots[i].set(root);
}

fn bisect(poles: &[f64], updates: &[f64], own: usize) -> f64 {
    let (mut low, mut high) = (poles[own], poles.get(own + 1).copied().unwrap_or(1e3));
    for _ in 0..52 {
        let middle = 0.5 * (low + high);
        let sum: f64 = poles.iter().zip(updates).map(|(pole, it)| it * it / (pole - middle)).sum();
        *if sum < -1.0 { &mut low } else { &mut high } = middle;
    }
    low
}

pub fn run(trial: &Trial) -> Outcome {
    let n = trial.size(1 << 14);
    let diagonals =
        trial.upload(trial.draw(n * ORDER, |rng, i| (i % ORDER) as f64 + 0.9 * rng.f64()))?;
    let updates = trial.random(n * ORDER, |rng| 0.02 + rng.f64())?;
    trial.compare(Job {
        shape: Shape::new(n, ORDER),
        output: (n * ORDER, f64::NAN),
        ours: &|device, grid, to| {
            secular_equation::launch(device, grid, &diagonals.buffer, &updates.buffer, to)
        },
        twin: &[&diagonals, &updates],
        expected: &|i| {
            let first = i - i % ORDER;
            bisect(&diagonals[first..][..ORDER], &updates[first..][..ORDER], i % ORDER)
        },
        agreement: within(1e-10),
    })
}
