//! The strength of the edges in an image, written through `DisjointTiles::elements`.

use crate::prelude::*;

fn edge_at(image: &[u8], (width, height): (usize, usize), (x, y): (usize, usize)) -> u8 {
    let [left, centre, right] = [x.saturating_sub(1), x, (x + 1).min(width - 1)];
    let [top, middle, bottom] = [y.saturating_sub(1), y, (y + 1).min(height - 1)];
    let at = |x: usize, y: usize| i32::from(image[y * width + x]);
    let column = |x| at(x, top) + 2 * at(x, middle) + at(x, bottom);
    let row = |y| at(left, y) + 2 * at(centre, y) + at(right, y);
    let strength = (column(right) - column(left)).abs() + (row(bottom) - row(top)).abs();
    (strength / 4).min(255) as u8
}

#[kernel(block = (32, 8))]
fn sobel(image: &[u8], edges: DisjointTiles<u8, 32, 8>) {
    let size = (edges.width(), edges.height());
    for (place, edge) in edges.elements() {
        *edge = edge_at(image, size, place);
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let side = trial.size(1 << 26).isqrt();
    let image = trial.random(side * side, |rng| rng.u8(..))?;
    trial.compare(Job {
        shape: Shape::new((side.div_ceil(32), side.div_ceil(8)), (32, 8)),
        output: (image.len(), 0),
        ours: &|device, grid, to| sobel::launch(device, grid, &image.buffer, to.rows_mut(side)?),
        twin: &[&image, &side, &side],
        expected: &|i| edge_at(&image, (side, side), (i % side, i / side)),
        agreement: EXACT,
    })
}
