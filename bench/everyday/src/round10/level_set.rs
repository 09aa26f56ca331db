//! Moves a level set with a flow in `f64`, by upwind WENO differences of the fifth order.

use std::array::from_fn;

use crate::prelude::*;

const RATE: f64 = 0.3;

/// The slope at the fourth of six values.
fn slope(values: [f64; 6]) -> f64 {
    let [a, b, c, d, e] = from_fn(|k| values[k + 1] - values[k]);
    let estimates = [2.0 * a - 7.0 * b + 11.0 * c, 5.0 * c - b + 2.0 * d, 2.0 * c + 5.0 * d - e];
    let weight = |ideal: f64, bend: f64, tilt: f64| {
        ideal / (1e-6 + 13.0 / 12.0 * bend.powi(2) + 0.25 * tilt.powi(2)).powi(2)
    };
    let weights = [
        weight(0.1, a - 2.0 * b + c, a - 4.0 * b + 3.0 * c),
        weight(0.6, b - 2.0 * c + d, b - d),
        weight(0.3, c - 2.0 * d + e, 3.0 * c - 4.0 * d + e),
    ];
    let blend: f64 = weights.iter().zip(estimates).map(|(weight, it)| weight * it).sum();
    blend / (6.0 * weights.iter().sum::<f64>())
}

fn advance(levels: &View3<f64>, velocity: [f64; 3], i: usize) -> f64 {
    let [width, height, _] = levels.shape();
    let place = [i % width, i / width % height, i / (width * height)];
    let changes = velocity.iter().enumerate().map(|(axis, speed)| {
        let downwind = if *speed > 0.0 { 1 } else { -1 };
        let values = from_fn(|k| {
            let mut offset = [0; 3];
            offset[axis] = (k as isize - 3) * downwind;
            *levels.clamped(place, offset)
        });
        speed.abs() * slope(values)
    });
    levels[place] - RATE * changes.sum::<f64>()
}

#[kernel(block = 256)]
fn level_set(levels: View3<f64>, velocities: &[[f64; 3]], next: Disjoint<f64>) {
    for (i, level) in next {
        *level = advance(&levels, velocities[i], i);
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let side = (trial.size(230 * 230 * 230) as f64).cbrt().round() as usize;
    let (n, shape) = (side.pow(3), (side, side, side));
    let centred =
        |i: usize| [1, side, side * side].map(|it| (i / it % side) as f64 - 0.47 * side as f64);
    let levels = trial.upload(trial.draw(n, |rng, i| {
        let distance = centred(i).iter().map(|it| it * it).sum::<f64>().sqrt();
        distance - 0.3 * side as f64 + 0.2 * rng.f64()
    }))?;
    let velocities = trial.upload(trial.draw(n, |_, i| {
        let [x, y, z] = centred(i);
        [z - y, x - z, y - x].map(|it| it / side as f64)
    }))?;
    trial.compare(Job {
        shape: Shape::cover(n, 256),
        output: (n, f64::NAN),
        ours: &|device, grid, to| {
            level_set::launch(device, grid, levels.buffer.shaped(shape)?, &velocities.buffer, to)
        },
        twin: &[&levels, &side, &side, &side, &velocities],
        expected: &|i| advance(&View3::new(&levels, shape), velocities[i], i),
        agreement: within(1e-10),
    })
}
