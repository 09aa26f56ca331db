//! Compresses a texture to BC1, with a thread for each block of 4 × 4 texels.

use std::array::from_fn;
use std::mem::swap;

use glam::IVec3;

use crate::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
#[repr(C)]
struct Block {
    ends: [u16; 2],
    /// Two bits for each texel.
    choices: u32,
}

impl Value for Block {}

fn to_565(colour: IVec3) -> u16 {
    ((colour.x >> 3) << 11 | (colour.y >> 2) << 5 | colour.z >> 3) as u16
}

fn from_565(packed: u16) -> IVec3 {
    let [red, green, blue] = [packed >> 11, packed >> 5 & 63, packed & 31].map(i32::from);
    IVec3::new(red << 3 | red >> 2, green << 2 | green >> 4, blue << 3 | blue >> 2)
}

/// The diagonal of the colours' box along which they lie, drawn in a little from its corners.
fn fit_line(texels: &[IVec3]) -> [IVec3; 2] {
    let low = texels.iter().copied().fold(IVec3::MAX, IVec3::min);
    let high = texels.iter().copied().fold(IVec3::MIN, IVec3::max);
    let (centre, inset): (IVec3, IVec3) = ((low + high) >> 1, (high - low) >> 4);
    let with_green: IVec3 = texels.iter().map(|&it| (it - centre) * (it.y - centre.y)).sum();
    let (mut from, mut to) = (low + inset, high - inset);
    if with_green.x < 0 {
        swap(&mut from.x, &mut to.x);
    }
    if with_green.z < 0 {
        swap(&mut from.z, &mut to.z);
    }
    [from, to]
}

fn compress(image: &[[u8; 4]], width: usize, block: usize) -> Block {
    let (left, top) = (block % (width / 4) * 4, block / (width / 4) * 4);
    let texels: [IVec3; 16] = from_fn(|k| {
        let [red, green, blue, _] = image[(top + k / 4) * width + left + k % 4];
        IVec3::new(red.into(), green.into(), blue.into())
    });
    let [from, to] = fit_line(&texels).map(to_565);
    // The other order would select the mode with a transparent colour.
    let ends = [from.max(to), from.min(to)];
    let [a, b] = ends.map(from_565);
    let palette = [a, b, (2 * a + b) / 3, (a + 2 * b) / 3];
    let choices = texels.iter().rev().fold(0, |choices, &texel| {
        let nearest = (0..palette.len()).min_by_key(|&k| palette[k].distance_squared(texel));
        choices << 2 | nearest.unwrap() as u32
    });
    Block { ends, choices }
}

#[kernel(block = 128)]
fn block_compression(image: &[[u8; 4]], width: usize, blocks: Disjoint<Block>) {
    for (i, block) in blocks {
        *block = compress(image, width, i);
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let side = trial.size(1 << 22).isqrt();
    let (n, width) = (side * side, 4 * side);
    let image = trial.upload(trial.draw(width * width, |rng, i| {
        let (x, y) = ((i % width) as f32, (i / width) as f32);
        [(0.11, 0.05), (-0.07, 0.13), (0.03, -0.17), (0.0, 0.0)]
            .map(|(u, v)| (110.0 * (u * x + v * y).sin() + rng.between(115.0, 140.0)) as u8)
    }))?;
    trial.compare(Job {
        shape: Shape::cover(n, 128),
        output: (n, Block { ends: [0, 1], choices: 0 }),
        ours: &|device, grid, to| block_compression::launch(device, grid, &image.buffer, width, to),
        twin: &[&image, &width, &n],
        expected: &|i| compress(&image, width, i),
        agreement: EXACT,
    })
}
