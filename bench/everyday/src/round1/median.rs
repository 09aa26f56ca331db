//! A median filter of 5 × 5 pixels, which keeps its window sorted by insertion.

use crate::prelude::*;

const RADIUS: isize = 2;
const WINDOW: usize = 25;

fn median_at(image: &[f32], (width, height): (usize, usize), (x, y): (usize, usize)) -> f32 {
    let (mut sorted, mut len) = ([0.0; WINDOW], 0);
    for dy in -RADIUS..=RADIUS {
        let row = &image[y.saturating_add_signed(dy).min(height - 1) * width..][..width];
        for dx in -RADIUS..=RADIUS {
            let value = row[x.saturating_add_signed(dx).min(width - 1)];
            let mut place = len;
            while place > 0 && sorted[place - 1] > value {
                sorted[place] = sorted[place - 1];
                place -= 1;
            }
            sorted[place] = value;
            len += 1;
        }
    }
    sorted[WINDOW / 2]
}

#[kernel(block = (32, 8))]
fn median(image: &[f32], filtered: DisjointTiles<f32, 32, 8>) {
    let size = (filtered.width(), filtered.height());
    for (place, pixel) in filtered.elements() {
        *pixel = median_at(image, size, place);
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let side = trial.size(1 << 21).isqrt();
    let image = trial.random(side * side, Rng::f32)?;
    trial.compare(Job {
        shape: Shape::new((side.div_ceil(32), side.div_ceil(8)), (32, 8)),
        output: (image.len(), f32::NAN),
        ours: &|device, grid, to| median::launch(device, grid, &image.buffer, to.rows_mut(side)?),
        twin: &[&image, &side, &side],
        expected: &|i| median_at(&image, (side, side), (i % side, i / side)),
        agreement: EXACT,
    })
}
