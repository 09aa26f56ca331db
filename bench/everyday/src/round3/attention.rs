//! Attention over a sliding window, with a warp for each query and a softmax that runs along.

use crate::prelude::*;

/// The dimensions that each lane holds.
const OWN: usize = 2;

#[kernel(block = 128)]
fn attention(queries: &[f32], keys: &[f32], values: &[f32], window: usize, mixed: &[Slot<f32>]) {
    let (position, width) = (thread::global_index() / warp::size(), OWN * warp::size());
    let index = |row: usize, part: usize| row * width + part * warp::size() + warp::lane();
    let scale = 1.0 / (width as f32).sqrt();
    let query: [f32; OWN] = std::array::from_fn(|part| queries[index(position, part)] * scale);
    let (mut most, mut total, mut sums) = (f32::NEG_INFINITY, 0.0, [0.0; OWN]);
    for row in (position + 1).saturating_sub(window)..=position {
        let share: f32 = query.iter().enumerate().map(|(part, q)| q * keys[index(row, part)]).sum();
        let score = warp::reduce(share, |a, b| a + b);
        if score > most {
            let shrink = (most - score).exp();
            (most, total, sums) = (score, total * shrink, sums.map(|sum| sum * shrink));
        }
        let weight = (score - most).exp();
        total += weight;
        for (part, sum) in sums.iter_mut().enumerate() {
            *sum += weight * values[index(row, part)];
        }
    }
    for (part, sum) in sums.into_iter().enumerate() {
        mixed[index(position, part)].set(sum / total);
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let (n, window, width) = (trial.size(1 << 16), 96, OWN * trial.warp_size());
    let random = || trial.random(n * width, |rng| rng.between(-2.0, 2.0));
    let (queries, keys, values) = (random()?, random()?, random()?);
    trial.compare(Job {
        shape: Shape::cover(n * trial.warp_size(), 128),
        output: (n * width, f32::NAN),
        ours: &|device, grid, mixed| {
            let (queries, keys, values) = (&queries.buffer, &keys.buffer, &values.buffer);
            attention::launch(device, grid, queries, keys, values, window, mixed)
        },
        twin: &[&queries, &keys, &values, &window],
        expected: &|i| {
            let (position, mut sum, mut total) = (i / width, 0.0, 0.0);
            for row in (0..=position).rev().take(window) {
                let terms =
                    (0..width).map(|d| queries[position * width + d] * keys[row * width + d]);
                let weight = (terms.sum::<f32>() / (width as f32).sqrt()).exp();
                (sum, total) = (sum + weight * values[row * width + i % width], total + weight);
            }
            sum / total
        },
        agreement: within(1e-4),
    })
}
