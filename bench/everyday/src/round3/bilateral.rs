//! A bilateral filter of an RGBA image, with each tile and its border in shared memory.

use crate::prelude::*;

const TILE: usize = 16;
const RADIUS: usize = 3;
const PADDED: usize = TILE + 2 * RADIUS;

type Pixel = [u8; 4];

/// `window` gives the pixels round one, which is at `(RADIUS, RADIUS)`.
fn smooth(window: impl Fn(usize, usize) -> Pixel, falloff: [f32; 2]) -> Pixel {
    let colour = |[r, g, b, _]: Pixel| [r, g, b].map(f32::from);
    let centre = window(RADIUS, RADIUS);
    let (mut sums, mut total) = ([0.0; 3], 0.0);
    for y in 0..=2 * RADIUS {
        for x in 0..=2 * RADIUS {
            let other = colour(window(x, y));
            let apart = (x.abs_diff(RADIUS).pow(2) + y.abs_diff(RADIUS).pow(2)) as f32;
            let unlike: f32 = other.iter().zip(colour(centre)).map(|(a, b)| (a - b).powi(2)).sum();
            let weight = (-apart * falloff[0] - unlike * falloff[1]).exp();
            sums.iter_mut().zip(other).for_each(|(sum, channel)| *sum += weight * channel);
            total += weight;
        }
    }
    let [r, g, b] = sums.map(|sum| (sum / total + 0.5) as u8);
    [r, g, b, centre[3]]
}

/// The nearest pixel of the image to a place whose coordinates are too great by the radius.
fn padded(image: &[u32], (width, height): (usize, usize), x: usize, y: usize) -> u32 {
    let (x, y) = (x.saturating_sub(RADIUS), y.saturating_sub(RADIUS));
    image[y.min(height - 1) * width + x.min(width - 1)]
}

#[kernel(block = (TILE, TILE))]
fn bilateral(image: &[u32], falloff: [f32; 2], filtered: DisjointTiles<u32, TILE, TILE>) {
    let staged = shared!([[Slot<u32>; PADDED]; PADDED]);
    let size = (filtered.width(), filtered.height());
    for tile in filtered.tiles() {
        let (left, top) = tile.corner();
        for i in (thread::rank()..PADDED * PADDED).step_by(TILE * TILE) {
            let (x, y) = (i % PADDED, i / PADDED);
            staged[y][x].set(padded(image, size, left + x, top + y));
        }
        block::sync();
        for ((x, y), pixel) in tile.elements() {
            let window = |dx: usize, dy: usize| staged[y + dy][x + dx].get().to_le_bytes();
            *pixel = u32::from_le_bytes(smooth(window, falloff));
        }
        block::sync();
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let (side, falloff) = (trial.size(3000 * 3000).isqrt(), [0.1, 1e-4]);
    let image = trial.random(side * side, |rng| rng.u32(..))?;
    trial.compare(Job {
        shape: Shape::new((side.div_ceil(TILE), side.div_ceil(TILE)), (TILE, TILE)),
        output: (image.len(), 0),
        ours: &|device, grid, to| {
            bilateral::launch(device, grid, &image.buffer, falloff, to.rows_mut(side)?)
        },
        twin: &[&image, &side, &side, &falloff[0], &falloff[1]],
        expected: &|i| {
            let at = |dx, dy| padded(&image, (side, side), i % side + dx, i / side + dy);
            u32::from_le_bytes(smooth(|dx, dy| at(dx, dy).to_le_bytes(), falloff))
        },
        agreement: EXACT.but_for(0.002),
    })
}
