//! The motion of each patch between two frames of video, with a thread for each candidate.

use crate::prelude::*;

const PATCH: usize = 8;
/// The candidates along each axis.
const RANGE: usize = 16;

/// The cost in the high bits, and the candidate in the low ones, unless it is outside the frame.
fn rate(
    patch: impl Fn(usize, usize) -> u8,
    earlier: &[u8],
    side: usize,
    (left, top): (usize, usize),
    candidate: usize,
) -> Option<u32> {
    let moved =
        |at: usize, by: usize| (at + by).checked_sub(RANGE / 2).filter(|it| it + PATCH <= side);
    let (left, top) = (moved(left, candidate % RANGE)?, moved(top, candidate / RANGE)?);
    let mut cost = 0;
    for (y, row) in earlier[top * side..].chunks(side).take(PATCH).enumerate() {
        for (x, &pixel) in row[left..left + PATCH].iter().enumerate() {
            cost += u32::from(pixel.abs_diff(patch(x, y)));
        }
    }
    Some(cost << 8 | candidate as u32)
}

#[kernel(block = RANGE * RANGE)]
fn motion_search(frame: &[u8], earlier: &[u8], side: usize, motions: &[Slot<u32>]) {
    let staged = shared!([[Slot<u8>; PATCH]; PATCH]);
    let (own, place) = (thread::rank(), block::index());
    let (left, top) = (place.x * PATCH, place.y * PATCH);
    if let Some(slot) = staged.as_flattened().get(own) {
        slot.set(frame[(top + own / PATCH) * side + left + own % PATCH]);
    }
    block::sync();
    let rating = rate(|x, y| staged[y][x].get(), earlier, side, (left, top), own);
    let best = block::reduce(rating.unwrap_or(u32::MAX), u32::min);
    if own == 0 {
        motions[place.y * grid::dim().x + place.x].set(best);
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let patches = trial.size(256 * 256).isqrt();
    let side = patches * PATCH;
    let earlier = trial.random(side * side, |rng| rng.u8(..240))?;
    let moved = |i: usize| earlier[(i + 3 * side + i / side / 32 % 7) % earlier.len()];
    let frame = trial.upload(trial.draw(side * side, |rng, i| moved(i) + rng.u8(..16)))?;
    trial.compare(Job {
        shape: Shape::new((patches, patches), RANGE * RANGE),
        output: (patches * patches, 0),
        ours: &|device, grid, to| {
            motion_search::launch(device, grid, &frame.buffer, &earlier.buffer, side, to)
        },
        twin: &[&frame, &earlier, &side],
        expected: &|i| {
            let (left, top) = (i % patches * PATCH, i / patches * PATCH);
            let patch = |x: usize, y: usize| frame[(top + y) * side + left + x];
            let ratings =
                (0..RANGE * RANGE).filter_map(|it| rate(patch, &earlier, side, (left, top), it));
            ratings.fold(u32::MAX, u32::min)
        },
        agreement: EXACT,
    })
}
