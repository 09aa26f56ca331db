//! Turns a sensor's Bayer pattern into colour, with gradient-corrected filters and a tone curve.

use crate::prelude::*;

const WHITE: i32 = 4095;

/// Mirroring at the edges keeps the pattern.
fn mirror(place: usize, offset: isize, len: usize) -> usize {
    let moved = (place as isize + offset).unsigned_abs();
    if moved < len { moved } else { 2 * (len - 1) - moved }
}

fn develop(
    raw: &[u16],
    curve: &[u8],
    (width, height): (usize, usize),
    (x, y): (usize, usize),
) -> [u8; 4] {
    let at = |dx, dy| i32::from(raw[mirror(y, dy, height) * width + mirror(x, dx, width)]);
    let own = at(0, 0);
    let (near_x, near_y) = (at(-1, 0) + at(1, 0), at(0, -1) + at(0, 1));
    let (far_x, far_y) = (at(-2, 0) + at(2, 0), at(0, -2) + at(0, 2));
    let corners = at(-1, -1) + at(1, -1) + at(-1, 1) + at(1, 1);
    let green = 8 * own + 4 * (near_x + near_y) - 2 * (far_x + far_y);
    let opposite = 12 * own + 4 * corners - 3 * (far_x + far_y);
    let of_row = 10 * own + 8 * near_x - 2 * (far_x + corners) + far_y;
    let of_column = 10 * own + 8 * near_y - 2 * (far_y + corners) + far_x;
    let sixteenths = match (x % 2, y % 2) {
        (0, 0) => [16 * own, green, opposite],
        (1, 0) => [of_row, 16 * own, of_column],
        (0, 1) => [of_column, 16 * own, of_row],
        _ => [opposite, green, 16 * own],
    };
    let [r, g, b] = sixteenths.map(|it| curve[(it / 16).clamp(0, WHITE) as usize]);
    [r, g, b, u8::MAX]
}

#[kernel(block = (32, 8))]
fn demosaic(raw: &[u16], curve: &[u8], image: DisjointTiles<[u8; 4], 32, 8>) {
    let size = (image.width(), image.height());
    for (place, pixel) in image.elements() {
        *pixel = develop(raw, curve, size, place);
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let height = trial.size(6000 * 6000).isqrt();
    let width = height * 4 / 3;
    let raw = trial.upload(
        trial.draw(width * height, |rng, i| (i % width * 3800 / width) as u16 + rng.u16(..256)),
    )?;
    let tone = |level| (255.0 * (level as f32 / WHITE as f32).powf(0.45)) as u8;
    let curve = trial.upload((0..=WHITE).map(tone).collect())?;
    trial.compare(Job {
        shape: Shape::new((width.div_ceil(32), height.div_ceil(8)), (32, 8)),
        output: (raw.len(), [0; 4]),
        ours: &|device, grid, to| {
            demosaic::launch(device, grid, &raw.buffer, &curve.buffer, to.rows_mut(width)?)
        },
        twin: &[&raw, &curve, &width, &height],
        expected: &|i| develop(&raw, &curve, (width, height), (i % width, i / width)),
        agreement: EXACT,
    })
}
