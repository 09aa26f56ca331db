//! A matrix of 4-bit weights times a vector, with a scale for each group and a warp for each row.

use crate::prelude::*;

const GROUP: usize = 32;

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Weights {
    scale: f32,
    nibbles: [u32; GROUP / 8],
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Activations {
    scale: f32,
    values: [i8; GROUP],
}

impl Weights {
    fn values(&self) -> impl Iterator<Item = i32> {
        self.nibbles.iter().flat_map(|word| (0..8).map(move |k| (word >> (4 * k) & 15) as i32 - 8))
    }

    fn dot(&self, activations: &Activations) -> f32 {
        let sum: i32 = self.values().zip(activations.values).map(|(w, x)| w * i32::from(x)).sum();
        self.scale * activations.scale * sum as f32
    }
}

#[kernel(block = 128)]
fn quantised_gemv(matrix: &[Weights], vector: &[Activations], product: &[Slot<f32>]) {
    let index = thread::global_index() / warp::size();
    let row = &matrix[index * vector.len()..][..vector.len()];
    let own = row.iter().zip(vector).skip(warp::lane()).step_by(warp::size());
    let total = warp::reduce(own.map(|(weights, x)| weights.dot(x)).sum::<f32>(), |a, b| a + b);
    if warp::lane() == 0 {
        product[index].set(total);
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let (rows, groups) = (trial.size(1 << 16), 8192 / GROUP);
    let matrix = trial.random(rows * groups, |rng| Weights {
        scale: rng.between(0.01, 0.02),
        nibbles: [(); _].map(|()| rng.u32(..)),
    })?;
    let vector = trial.random(groups, |rng| Activations {
        scale: rng.between(0.01, 0.02),
        values: [(); _].map(|()| rng.i8(..)),
    })?;
    trial.compare(Job {
        shape: Shape::cover(rows * trial.warp_size(), 128),
        output: (rows, f32::NAN),
        ours: &|device, grid, to| {
            quantised_gemv::launch(device, grid, &matrix.buffer, &vector.buffer, to)
        },
        twin: &[&matrix, &vector, &groups],
        expected: &|row| (0..groups).map(|it| matrix[row * groups + it].dot(&vector[it])).sum(),
        agreement: within(1e-4),
    })
}
