//! Kernels over arrays of two and three dimensions.

use anyhow::Result;
use kernite::prelude::*;

use super::{Job, Suite, address};

const TILE: usize = 32;
const ROWS: usize = 4;

/// The side is a multiple of the tile's.
#[kernel(block = (TILE, ROWS))]
fn transpose(from: &[f32], to: DisjointTiles<f32, TILE, TILE>) {
    let (staged, side, own) = (shared!([[Slot<f32>; TILE + 1]; TILE]), to.width(), thread::index());
    for tile in to.tiles() {
        let (left, top) = tile.corner();
        for row in (0..TILE / ROWS).map(|round| round * ROWS + own.y) {
            staged[row][own.x].set(from[(left + row) * side + top + own.x]);
        }
        block::sync();
        tile.elements().for_each(|((x, y), value)| *value = staged[x][y].get());
        block::sync();
    }
}

/// The seven-point Laplacian of a periodic cube. Each thread walks up a column.
#[kernel(block = (TILE, ROWS))]
fn stencil(side: usize, from: &[f32], to: &[Slot<f32>]) {
    let (x, y) =
        (block::index().x * TILE + thread::index().x, block::index().y * ROWS + thread::index().y);
    let before = |i: usize| if i == 0 { side - 1 } else { i - 1 };
    let after = |i: usize| if i + 1 == side { 0 } else { i + 1 };
    let at = |x: usize, y: usize, z: usize| from[(z * side + y) * side + x];
    let (mut below, mut here) = (at(x, y, side - 1), at(x, y, 0));
    for z in 0..side {
        let above = at(x, y, after(z));
        let around =
            at(before(x), y, z) + at(after(x), y, z) + at(x, before(y), z) + at(x, after(y), z);
        to[(z * side + y) * side + x].set(around + below + above - 6.0 * here);
        (below, here) = (here, above);
    }
}

pub fn run(suite: &Suite) -> Result<()> {
    let (device, len) = (suite.device, suite.bench.size(1 << 27));
    let (host, from) = suite.random(len, -1.0..1.0)?;

    let side = len.isqrt() / TILE * TILE;
    let job = Job {
        name: "transpose",
        shape: ((side / TILE, side / TILE).into(), (TILE, ROWS).into()),
        size: side,
        inputs: &[address(&from)],
        output: (side * side, f32::NAN),
        bytes: Some(8 * side * side),
        expected: &|i| (host[i % side * side + i / side].into(), 0.0),
    };
    // SAFETY: both buffers hold the square, and the grid covers just that.
    unsafe {
        suite.compare(job, |grid, to| transpose::launch(device, grid, &from, to.rows_mut(side)?))?
    };

    let side = 1 << (len.ilog2() / 3);
    let laplacian = |i: usize| {
        let moved = |stride: usize, by: usize| {
            i - i / stride % side * stride + (i / stride + by) % side * stride
        };
        let around = [1, side, side * side]
            .map(|stride| host[moved(stride, 1)] + host[moved(stride, side - 1)]);
        f64::from(around.iter().sum::<f32>() - 6.0 * host[i])
    };
    let job = Job {
        name: "stencil",
        shape: ((side / TILE, side / ROWS).into(), (TILE, ROWS).into()),
        size: side,
        inputs: &[address(&from)],
        output: (len, f32::NAN),
        bytes: Some(8 * len),
        expected: &|i| (laplacian(i), 1e-5),
    };
    // SAFETY: both buffers hold the cube, and the grid covers just its base.
    unsafe { suite.compare(job, |grid, to| stencil::launch(device, grid, side, &from, to)) }
}
