//! Pools each region of a map of features to 7 × 7 bins, with a thread for each output.

use crate::prelude::*;

const BINS: usize = 7;

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Region {
    image: u32,
    low: [f32; 2],
    high: [f32; 2],
}

#[derive(Clone, Copy, DeviceCopy)]
struct Layer {
    channels: usize,
    width: usize,
    height: usize,
    /// From the pixels of the image to those of the map.
    scale: f32,
    /// Along each axis of a bin.
    samples: usize,
}

/// The two cells round a place, and the second's weight.
fn straddle(place: f32, len: usize) -> (usize, usize, f32) {
    let place = place.clamp(0.0, (len - 1) as f32);
    let before = place as usize;
    (before, (before + 1).min(len - 1), place - before as f32)
}

fn pool(features: &[f32], regions: &[Region], layer: Layer, output: usize) -> f32 {
    let Layer { channels, width, height, scale, samples } = layer;
    let (bin, map) = ([output % BINS, output / BINS % BINS], output / (BINS * BINS));
    let (region, channel) = (&regions[map / channels], map % channels);
    let area = width * height;
    let plane = &features[(region.image as usize * channels + channel) * area..][..area];
    let places = |axis: usize| {
        let size = (region.high[axis] - region.low[axis]) * scale / BINS as f32;
        let start = region.low[axis] * scale - 0.5 + bin[axis] as f32 * size;
        let step = size / samples as f32;
        (0..samples).map(move |k| start + (k as f32 + 0.5) * step)
    };
    let mix = |a: f32, b: f32, weight: f32| a + (b - a) * weight;
    let mut sum = 0.0;
    for (top, bottom, down) in places(1).map(|y| straddle(y, height)) {
        for (left, right, across) in places(0).map(|x| straddle(x, width)) {
            let row = |y: usize| mix(plane[y * width + left], plane[y * width + right], across);
            sum += mix(row(top), row(bottom), down);
        }
    }
    sum / (samples * samples) as f32
}

#[kernel(block = 256)]
fn roi_align(features: &[f32], regions: &[Region], layer: Layer, pooled: Disjoint<f32>) {
    for (output, value) in pooled {
        *value = pool(features, regions, layer, output);
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let layer = Layer { channels: 256, width: 152, height: 100, scale: 0.125, samples: 2 };
    let Layer { channels, width, height, scale, samples } = layer;
    let features = trial.random(2 * channels * width * height, |rng| rng.f32())?;
    let regions = trial.random(trial.size(1536), |rng| {
        let low = [rng.between(0.0, 1100.0), rng.between(0.0, 700.0)];
        Region { image: rng.u32(..2), low, high: low.map(|it| it + rng.between(32.0, 200.0)) }
    })?;
    let n = regions.len() * channels * BINS * BINS;
    trial.compare(Job {
        shape: Shape::cover(n, 256),
        output: (n, f32::NAN),
        ours: &|device, grid, to| {
            roi_align::launch(device, grid, &features.buffer, &regions.buffer, layer, to)
        },
        twin: &[&features, &regions, &channels, &width, &height, &scale, &samples, &n],
        expected: &|output| pool(&features, &regions, layer, output),
        agreement: within(2e-4),
    })
}
