//! The disparity of each pixel of a stereo pair, along one path of semi-global matching. A block
//! takes a row, with a thread for each disparity.

use std::array::from_fn;

use crate::prelude::*;

const DISPARITIES: usize = 64;
/// The penalties for a change of disparity by one, and by more.
const SLANT: u32 = 6;
const JUMP: u32 = 40;
/// The cost of a match outside the other image.
const UNSEEN: u32 = 16;

/// A pixel is its census: a bit for each neighbour, which says whether that is brighter.
fn mismatch(left: &[u32], right: &[u32], x: usize, disparity: usize) -> u32 {
    x.checked_sub(disparity).map_or(UNSEEN, |there| (left[x] ^ right[there]).count_ones())
}

/// The cheapest way on to `disparity`. Taking off the `least` cost keeps the sums bounded.
fn transition(previous: impl Fn(usize) -> u32, disparity: usize, least: u32) -> u32 {
    let below = previous(disparity.saturating_sub(1));
    let above = previous((disparity + 1).min(DISPARITIES - 1));
    previous(disparity).min(below.min(above) + SLANT).min(least + JUMP) - least
}

#[kernel(block = DISPARITIES)]
fn stereo_matching(left: &[u32], right: &[u32], width: usize, disparities: &[Slot<u8>]) {
    let costs = shared!([[Slot<u32>; DISPARITIES]; 2]);
    let (start, disparity) = (block::index().x * width, thread::rank());
    let (left, right) = (&left[start..][..width], &right[start..][..width]);
    let [mut previous, mut current] = costs.each_ref();
    previous[disparity].set(0);
    let mut least = 0;
    for (x, chosen) in disparities[start..][..width].iter().enumerate() {
        block::sync();
        let cost = mismatch(left, right, x, disparity)
            + transition(|k| previous[k].get(), disparity, least);
        current[disparity].set(cost);
        // One reduction finds both the cost and its disparity.
        let best = block::reduce((cost << 8) | disparity as u32, u32::min);
        least = best >> 8;
        if disparity == 0 {
            chosen.set(best as u8);
        }
        std::mem::swap(&mut previous, &mut current);
    }
}

fn match_on_host(left: &[u32], right: &[u32], last: usize) -> u8 {
    let mut costs = [0; DISPARITIES];
    for x in 0..=last {
        let least = costs.into_iter().fold(u32::MAX, u32::min);
        costs = from_fn(|own| mismatch(left, right, x, own) + transition(|k| costs[k], own, least));
    }
    (0..DISPARITIES).min_by_key(|&k| costs[k]).unwrap_or_default() as u8
}

pub fn run(trial: &Trial) -> Outcome {
    let (height, width) = (trial.size(1 << 12), 640);
    let right = trial.random(height * width, |rng| rng.u32(..))?;
    let left = trial.upload(trial.draw(height * width, |rng, i| {
        // The scene has slopes and steps, and noise flips a quarter of the bits.
        let (x, y) = (i % width, i / width);
        let disparity = (x / 9 + 23 * (x / 100) + y / 5) % DISPARITIES;
        right[i - disparity.min(x)] ^ (rng.u32(..) & rng.u32(..))
    }))?;
    trial.compare(Job {
        shape: Shape::new(height, DISPARITIES),
        output: (height * width, u8::MAX),
        ours: &|device, grid, to| {
            stereo_matching::launch(device, grid, &left.buffer, &right.buffer, width, to)
        },
        twin: &[&left, &right, &width],
        expected: &|i| {
            let start = i - i % width;
            match_on_host(&left[start..], &right[start..], i % width)
        },
        agreement: EXACT,
    })
}
