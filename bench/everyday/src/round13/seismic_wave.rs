//! A step of the acoustic wave equation of the eighth order. Each block takes a tile down through
//! the volume, with the current layer in shared memory and those round it in each thread.

use std::array::from_fn;

use crate::prelude::*;

const WIDTH: usize = 32;
const HEIGHT: usize = 8;
const HALO: usize = 4;
/// Of the second derivative, by distance from the centre.
const WEIGHTS: [f32; HALO + 1] = [-205.0 / 72.0, 1.6, -0.2, 8.0 / 315.0, -1.0 / 560.0];

/// Only `current` has a halo. The others are whole tiles wide and high.
#[kernel(block = (WIDTH, HEIGHT))]
fn seismic_wave(
    current: View3<f32>,
    previous: View3<f32>,
    courant_squared: View3<f32>,
    next: &[Slot<f32>],
) {
    let layer = shared!([[Slot<f32>; WIDTH + 2 * HALO]; HEIGHT + 2 * HALO]);
    let [width, height, depth] = previous.shape();
    let next = View3::new(next, (width, height, depth));
    let (i, j) = (thread::index().x, thread::index().y);
    let (x, y) = (block::index().x * WIDTH + i, block::index().y * HEIGHT + j);
    let mut column: [f32; 2 * HALO + 1] =
        from_fn(|k| if k == 0 { 0.0 } else { current[(x + HALO, y + HALO, k - 1)] });
    for z in 0..depth {
        column.copy_within(1.., 0);
        column[2 * HALO] = current[(x + HALO, y + HALO, z + 2 * HALO)];
        let centre = column[HALO];
        layer[j + HALO][i + HALO].set(centre);
        if i < HALO {
            for side in [0, WIDTH + HALO] {
                layer[j + HALO][i + side].set(current[(x + side, y + HALO, z + HALO)]);
            }
        }
        if j < HALO {
            for side in [0, HEIGHT + HALO] {
                layer[j + side][i + HALO].set(current[(x + HALO, y + side, z + HALO)]);
            }
        }
        block::sync();
        let mut laplacian = 3.0 * WEIGHTS[0] * centre;
        for (k, weight) in WEIGHTS.iter().enumerate().skip(1) {
            let across = layer[j + HALO][i + HALO - k].get() + layer[j + HALO][i + HALO + k].get();
            let along = layer[j + HALO - k][i + HALO].get() + layer[j + HALO + k][i + HALO].get();
            laplacian += weight * (across + along + column[HALO - k] + column[HALO + k]);
        }
        let cell = (x, y, z);
        next[cell].set(2.0 * centre - previous[cell] + courant_squared[cell] * laplacian);
        block::sync();
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let height = trial.size(1 << 18).isqrt().next_multiple_of(HEIGHT);
    let (width, depth) = (height.next_multiple_of(WIDTH) + WIDTH, 200);
    let (n, sides) = (width * height * depth, (width, height, depth));
    let padded = (width + 2 * HALO, height + 2 * HALO, depth + 2 * HALO);
    let current = trial.random(padded.0 * padded.1 * padded.2, |rng| rng.between(-1.0, 1.0))?;
    let previous = trial.random(n, |rng| rng.between(-1.0, 1.0))?;
    let courant_squared = trial.random(n, |rng| rng.between(0.05, 0.2))?;
    trial.compare(Job {
        shape: Shape::new((width / WIDTH, height / HEIGHT), (WIDTH, HEIGHT)),
        output: (n, f32::NAN),
        ours: &|device, grid, to| {
            let (current, previous) =
                (current.buffer.shaped(padded)?, previous.buffer.shaped(sides)?);
            let courant_squared = courant_squared.buffer.shaped(sides)?;
            seismic_wave::launch(device, grid, current, previous, courant_squared, to)
        },
        twin: &[&current, &previous, &courant_squared, &width, &height, &depth],
        expected: &|i| {
            let [x, y, z] = [i % width, i / width % height, i / width / height].map(|it| it + HALO);
            let centre = (z * padded.1 + y) * padded.0 + x;
            let curvature = |stride: usize| -> f32 {
                let line = current[centre - HALO * stride..].iter().step_by(stride);
                (0..=2 * HALO).zip(line).map(|(k, it)| WEIGHTS[k.abs_diff(HALO)] * it).sum()
            };
            let laplacian = curvature(1) + curvature(padded.0) + curvature(padded.0 * padded.1);
            2.0 * current[centre] - previous[i] + courant_squared[i] * laplacian
        },
        agreement: within(1e-5),
    })
}
