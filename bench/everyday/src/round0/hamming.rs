//! Each fingerprint's least Hamming distance to some references, as a warp's sum of integers.

use crate::prelude::*;

/// A fingerprint has a word for each lane of a warp.
#[kernel(block = 256)]
fn hamming(prints: &[u32], references: &[u32], distances: &[Slot<u32>]) {
    let own = prints[thread::global_index()];
    let mut least = u32::MAX;
    for reference in references.chunks_exact(warp::size()) {
        let differing = (own ^ reference[warp::lane()]).count_ones();
        least = least.min(warp::reduce(differing, |a, b| a + b));
    }
    if warp::lane() == 0 {
        distances[thread::global_index() / warp::size()].set(least);
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let (n, count, words) = (trial.size(1 << 17), 256, trial.warp_size());
    let prints = trial.random(n * words, |rng| rng.u32(..))?;
    let references = trial.random(count * words, |rng| rng.u32(..))?;
    trial.compare(Job {
        shape: Shape::cover(prints.len(), 256),
        output: (n, 0),
        ours: &|device, grid, distances| {
            hamming::launch(device, grid, &prints.buffer, &references.buffer, distances)
        },
        twin: &[&prints, &references, &count],
        expected: &|i| {
            let distance = |other: &[u32]| {
                other.iter().zip(&prints[i * words..]).map(|(a, b)| (a ^ b).count_ones()).sum()
            };
            references.chunks(words).map(distance).fold(u32::MAX, u32::min)
        },
        agreement: EXACT,
    })
}
