//! The assignment step of k-means, with the centres in shared memory.

use crate::prelude::*;

const THREADS: usize = 256;

#[kernel(block = THREADS)]
fn kmeans(points: &[f32], centres: &[f32], dimensions: usize, labels: Disjoint<u32>) {
    let staged = block::dynamic_shared::<Slot<f32>>();
    for i in (thread::index().x..centres.len()).step_by(THREADS) {
        staged[i].set(centres[i]);
    }
    block::sync();

    for (i, label) in labels {
        let point = &points[i * dimensions..(i + 1) * dimensions];
        let (mut nearest, mut least) = (0, f32::INFINITY);
        for (index, centre) in staged.chunks_exact(dimensions).enumerate() {
            let distance: f32 = point.iter().zip(centre).map(|(p, c)| (p - c.get()).powi(2)).sum();
            if distance < least {
                (nearest, least) = (index, distance);
            }
        }
        *label = nearest as u32;
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let (n, dimensions, k) = (trial.size(1 << 19), 16, 64);
    let points = trial.random(n * dimensions, |rng| rng.between(-1.0, 1.0))?;
    let centres = trial.random(k * dimensions, |rng| rng.between(-1.0, 1.0))?;
    trial.compare(Job {
        shape: Shape::cover(n, THREADS).shared_bytes(size_of_val(&*centres)),
        output: (n, u32::MAX),
        ours: &|device, grid, labels| {
            kmeans::launch(device, grid, &points.buffer, &centres.buffer, dimensions, labels)
        },
        twin: &[&points, &centres, &dimensions, &k, &n],
        expected: &|i| {
            let gap = |centre, d| points[i * dimensions + d] - centres[centre * dimensions + d];
            let distance = |centre| (0..dimensions).map(|d| gap(centre, d)).fold(0.0, f32::hypot);
            let nearest = (0..k).map(|centre| (distance(centre).to_bits(), centre as u32)).min();
            nearest.expect("there are centres").1
        },
        agreement: EXACT.but_for(0.001),
    })
}
