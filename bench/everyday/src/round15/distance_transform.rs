//! The second pass of a Euclidean distance transform over an atlas of glyphs, by Felzenszwalb and
//! Huttenlocher's lower envelope of parabolas. A thread has a column.

use crate::prelude::*;

const HEIGHT: usize = 96;

#[derive(Clone, Copy, Default)]
struct Parabola {
    vertex: f32,
    least: f32,
    /// Where it becomes the lowest.
    from: f32,
}

impl Parabola {
    fn at(&self, y: f32) -> f32 {
        (y - self.vertex).powi(2) + self.least
    }

    fn meets(&self, vertex: f32, least: f32) -> f32 {
        (least + vertex * vertex - self.least - self.vertex * self.vertex)
            / (2.0 * (vertex - self.vertex))
    }
}

/// Both images hold squares of distances, and those of `across` are within a row.
#[kernel(block = 128)]
fn distance_transform(across: View2<f32>, squares: DisjointColumns<f32>) {
    for (x, mut column) in squares.columns() {
        let mut envelope = [Parabola::default(); HEIGHT];
        envelope[0] = Parabola { vertex: 0.0, least: across[(x, 0)], from: f32::NEG_INFINITY };
        let mut last = 0;
        for y in 1..HEIGHT {
            let (vertex, least) = (y as f32, across[(x, y)]);
            let mut from = envelope[last].meets(vertex, least);
            while from <= envelope[last].from {
                last -= 1;
                from = envelope[last].meets(vertex, least);
            }
            last += 1;
            envelope[last] = Parabola { vertex, least, from };
        }
        for y in (0..HEIGHT).rev() {
            while envelope[last].from > y as f32 {
                last -= 1;
            }
            column[y] = envelope[last].at(y as f32);
        }
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let width = trial.size(1 << 18);
    // Each row has a mark in every stretch of 64 pixels.
    let marks = trial.draw(HEIGHT * width / 64, |rng, _| rng.usize(..64));
    let across = trial
        .upload(trial.draw(HEIGHT * width, |_, i| marks[i / 64].abs_diff(i % 64).pow(2) as f32))?;
    trial.compare(Job {
        shape: Shape::cover(width, 128),
        output: (across.len(), f32::NAN),
        ours: &|device, grid, to| {
            let across = across.buffer.shaped((width, HEIGHT))?;
            distance_transform::launch(device, grid, across, to.rows_mut(width)?)
        },
        twin: &[&across, &width],
        expected: &|i| {
            let by_row =
                |y: usize| across[y * width + i % width] + y.abs_diff(i / width).pow(2) as f32;
            (0..HEIGHT).map(by_row).fold(f32::INFINITY, f32::min)
        },
        agreement: EXACT,
    })
}
