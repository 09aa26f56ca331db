//! Layer normalisation, with a block for each row.

use crate::prelude::*;

const THREADS: usize = 256;

#[kernel(block = THREADS)]
fn layernorm(x: &[f32], gain: &[f32], bias: &[f32], width: usize, epsilon: f32, y: &[Slot<f32>]) {
    let (own, start) = (thread::index().x, block::index().x * width);
    let (x, y) = (&x[start..start + width], &y[start..start + width]);

    let mut sum = 0.0;
    for column in (own..width).step_by(THREADS) {
        sum += x[column];
    }
    let mean = block::reduce(sum, |a, b| a + b) / width as f32;

    let mut squares = 0.0;
    for column in (own..width).step_by(THREADS) {
        let deviation = x[column] - mean;
        squares += deviation * deviation;
    }
    let variance = block::reduce(squares, |a, b| a + b) / width as f32;
    let scale = 1.0 / (variance + epsilon).sqrt();

    for column in (own..width).step_by(THREADS) {
        y[column].set((x[column] - mean) * scale * gain[column] + bias[column]);
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let (rows, width, epsilon) = (trial.size(16_384), 4096, 1e-5);
    let x = trial.random(rows * width, |rng| rng.between(-1.0, 3.0))?;
    let gain = trial.random(width, |rng| rng.between(0.5, 1.5))?;
    let bias = trial.random(width, |rng| rng.between(-0.5, 0.5))?;
    trial.compare(Job {
        shape: Shape::new(rows, THREADS),
        output: (x.len(), f32::NAN),
        ours: &|device, grid, y| {
            let (x, gain, bias) = (&x.buffer, &gain.buffer, &bias.buffer);
            layernorm::launch(device, grid, x, gain, bias, width, epsilon, y)
        },
        twin: &[&x, &gain, &bias, &width, &epsilon],
        expected: &|i| {
            let row = &x[i - i % width..][..width];
            let mean = row.iter().sum::<f32>() / width as f32;
            let variance = row.iter().map(|x| (x - mean).powi(2)).sum::<f32>() / width as f32;
            (x[i] - mean) / (variance + epsilon).sqrt() * gain[i % width] + bias[i % width]
        },
        agreement: within(1e-4),
    })
}
