//! Kernels that are limited by arithmetic, and that reuse their input through shared memory.

use anyhow::Result;
use kernite::prelude::*;

use super::{Job, Suite, address};

const THREADS: usize = 256;
const TILE: usize = 16;

/// A position and a mass.
type Body = Packet<f32, 4>;

#[kernel(block = THREADS, fast_math)]
fn nbody(bodies: &[Body], forces: &[Slot<Body>]) {
    let (staged, own) = (shared!([Slot<Body>; THREADS]), bodies[thread::global_index()]);
    let mut force = [0.0; 4];
    for others in bodies.as_chunks::<THREADS>().0 {
        staged[thread::rank()].set(others[thread::rank()]);
        block::sync();
        for other in staged {
            let pull = pull(*own, *other.get());
            force = [force[0] + pull[0], force[1] + pull[1], force[2] + pull[2], 0.0];
        }
        block::sync();
    }
    forces[thread::global_index()].set(Packet(force));
}

fn pull([x, y, z, _]: [f32; 4], [to_x, to_y, to_z, mass]: [f32; 4]) -> [f32; 3] {
    let (x, y, z) = (to_x - x, to_y - y, to_z - z);
    let nearness = 1.0 / (0.01 + x * x + y * y + z * z).sqrt();
    let strength = mass * nearness * nearness * nearness;
    [x * strength, y * strength, z * strength]
}

/// The side is a multiple of the tile's.
#[kernel(block = (TILE, TILE))]
fn sgemm(side: usize, a: &[f32], b: &[f32], c: &[Slot<f32>]) {
    let ([left, right], own) = (shared!([[[Slot<f32>; TILE]; TILE]; 2]), thread::index());
    let (row, column) = (block::index().y * TILE + own.y, block::index().x * TILE + own.x);
    let mut sum = 0.0;
    for start in (0..side / TILE).map(|tile| tile * TILE) {
        left[own.y][own.x].set(a[row * side + start + own.x]);
        right[own.y][own.x].set(b[(start + own.y) * side + column]);
        block::sync();
        for (left, right) in left[own.y].iter().zip(right) {
            sum += left.get() * right[own.x].get();
        }
        block::sync();
    }
    c[row * side + column].set(sum);
}

pub fn run(suite: &Suite) -> Result<()> {
    let device = suite.device;

    let count = suite.bench.size(1 << 16).next_multiple_of(THREADS);
    let (host, bodies) = suite.random(4 * count, 0.0..1.0)?;
    let (host, packets) = (host.as_chunks().0, bodies.cast()?);
    let along =
        |i: usize, &other| pull(host[i / 4], other).get(i % 4).map_or(0.0, |&part| f64::from(part));
    let job = Job {
        name: "nbody",
        shape: ((count / THREADS).into(), THREADS.into()),
        size: count,
        inputs: &[address(&bodies)],
        output: (4 * count, f32::NAN),
        bytes: None,
        expected: &|i| (host.iter().map(|other| along(i, other)).sum(), 1e-4 * count as f64),
    };
    // SAFETY: both buffers have a packet for each thread.
    unsafe {
        suite.compare(job, |grid, forces| {
            nbody::launch(device, grid, &packets, &mut forces.cast_mut()?)
        })?
    };

    let side = suite.bench.size(1 << 22).isqrt() / TILE * TILE;
    let (a, b) = (suite.random(side * side, -1.0..1.0)?, suite.random(side * side, -1.0..1.0)?);
    let term = |i: usize, k: usize| f64::from(a.0[i - i % side + k] * b.0[k * side + i % side]);
    let job = Job {
        name: "sgemm",
        shape: ((side / TILE, side / TILE).into(), (TILE, TILE).into()),
        size: side,
        inputs: &[address(&a.1), address(&b.1)],
        output: (side * side, f32::NAN),
        bytes: None,
        expected: &|i| ((0..side).map(|k| term(i, k)).sum(), 1e-3),
    };
    // SAFETY: all three buffers hold the square, and the grid covers just that.
    unsafe { suite.compare(job, |grid, c| sgemm::launch(device, grid, side, &a.1, &b.1, c)) }
}
