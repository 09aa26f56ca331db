//! The mean and the variance of each channel of a batch by Welford's method, with a block for each.

use bytemuck::{Pod, Zeroable};

use crate::prelude::*;

const THREADS: usize = 256;

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
struct Moments {
    count: f32,
    mean: f32,
    squares: f32,
}

impl Moments {
    fn push(&mut self, value: f32) {
        let apart = value - self.mean;
        self.count += 1.0;
        self.mean += apart / self.count;
        self.squares += apart * (value - self.mean);
    }

    fn merge(self, other: Self) -> Self {
        let (count, apart) = (self.count + other.count, other.mean - self.mean);
        let share = other.count / count.max(1.0);
        let squares = self.squares + other.squares + apart * apart * self.count * share;
        Self { count, mean: self.mean + apart * share, squares }
    }
}

/// Each image has a plane of `area` values for each channel.
#[kernel(block = THREADS)]
fn batch_norm(batch: &[f32], area: usize, statistics: &[Slot<[f32; 2]>]) {
    let channel = block::index().x;
    let mut own = Moments::default();
    for image in batch.chunks_exact(statistics.len() * area) {
        let plane = &image[channel * area..][..area];
        for &value in plane.iter().skip(thread::rank()).step_by(THREADS) {
            own.push(value);
        }
    }
    let all = block::reduce(own, Moments::merge);
    if thread::rank() == 0 {
        statistics[channel].set([all.mean, all.squares / all.count]);
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let (images, channels, area) = (40, trial.size(1024), 56 * 56);
    let batch =
        trial.upload(trial.draw(images * channels * area, |rng, i| {
            rng.between(-2.0, 2.0) + (i / area % 7) as f32
        }))?;
    trial.compare(Job {
        shape: Shape::new(channels, THREADS),
        output: (channels, [f32::NAN; 2]),
        ours: &|device, grid, to| batch_norm::launch(device, grid, &batch.buffer, area, to),
        twin: &[&batch, &images, &channels, &area],
        expected: &|channel| {
            let values = batch.chunks(area).skip(channel).step_by(channels).flatten();
            let powers = values.map(|&it| f64::from(it)).map(|it| [it, it * it]);
            let sums = powers.fold([0.0; 2], |[a, b], [c, d]| [a + c, b + d]);
            let [mean, square] = sums.map(|it| it / (images * area) as f64);
            [mean as f32, (square - mean * mean) as f32]
        },
        agreement: within(1e-4),
    })
}
