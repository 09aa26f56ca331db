//! The tone curve of each tile of an image, by histogram equalisation with a limit on the contrast.

use crate::prelude::*;

const BINS: usize = 256;
const TILE: usize = 64;
const AREA: u32 = (TILE * TILE) as u32;

/// A bin's part of what was clipped off all bins.
fn refund(excess: u32, bin: usize) -> u32 {
    excess / BINS as u32 + u32::from(bin < excess as usize % BINS)
}

/// The image is made of whole tiles.
#[kernel(block = BINS)]
fn local_contrast(image: View2<u16>, limit: u32, curves: &[Slot<u8>]) {
    let histogram = shared!([AtomicU32; BINS]);
    let (tile, bin) = (block::index(), thread::rank());
    histogram[bin].store(0, Ordering::Relaxed);
    block::sync();
    for k in (thread::rank()..TILE * TILE).step_by(BINS) {
        let pixel = image[(tile.x * TILE + k % TILE, tile.y * TILE + k / TILE)];
        histogram[usize::from(pixel >> 8)].fetch_add(1, Ordering::Relaxed);
    }
    block::sync();
    let count = histogram[bin].load(Ordering::Relaxed);
    let excess = block::reduce(count.saturating_sub(limit), |a, b| a + b);
    let darker = block::scan(count.min(limit) + refund(excess, bin), |a, b| a + b);
    curves[(tile.y * grid::dim().x + tile.x) * BINS + bin].set((darker * 255 / AREA) as u8);
}

pub fn run(trial: &Trial) -> Outcome {
    let (tiles, limit) = (trial.size(1 << 16).isqrt(), 40);
    let side = tiles * TILE;
    let image = trial.upload(trial.draw(side * side, |rng, i| {
        let shade = (i % side * 90 + i / side * 50) % 80_000;
        shade.abs_diff(40_000) as u16 + rng.u16(..12_000) + rng.u16(..12_000)
    }))?;
    trial.compare(Job {
        shape: Shape::new((tiles, tiles), BINS),
        output: (tiles * tiles * BINS, 77),
        ours: &|device, grid, to| {
            local_contrast::launch(device, grid, image.buffer.shaped((side, side))?, limit, to)
        },
        twin: &[&image, &side, &limit],
        expected: &|i| {
            let (left, top) = (i / BINS % tiles * TILE, i / BINS / tiles * TILE);
            let mut counts = [0_u32; BINS];
            for y in top..top + TILE {
                for pixel in &image[y * side + left..][..TILE] {
                    counts[usize::from(pixel >> 8)] += 1;
                }
            }
            let excess = counts.iter().map(|it| it.saturating_sub(limit)).sum();
            let darker = (0..=i % BINS).map(|bin| counts[bin].min(limit) + refund(excess, bin));
            (darker.sum::<u32>() * 255 / AREA) as u8
        },
        agreement: EXACT,
    })
}
