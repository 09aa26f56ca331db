//! A product in `f32`. Each thread keeps a patch of sums in registers, and operands arrive ahead of use.

use std::array;

use kernite::prelude::*;
use kernite::{async_copy, hint};

use super::pipeline::start_tile;

type Four = Packet<f32, 4>;

/// A block's threads along each side of its tile, and a thread's sums along each.
const DOWN: usize = 16;
const ACROSS: usize = 16;
const OWN_ROWS: usize = 8;
const OWN_COLUMNS: usize = 8;
const DEPTH: usize = 16;
const STAGES: usize = 4;

const THREADS: usize = DOWN * ACROSS;
const ROWS: usize = DOWN * OWN_ROWS;
const COLUMNS: usize = ACROSS * OWN_COLUMNS;
/// The packets in a row of each factor's tile, with the spare one. The left one is transposed.
const LEFT_WIDTH: usize = ROWS / 4 + 1;
const RIGHT_WIDTH: usize = COLUMNS / 4 + 1;
const STAGE: usize = DEPTH * (LEFT_WIDTH + RIGHT_WIDTH);

pub const SHARED_BYTES: usize = STAGES * STAGE * size_of::<Four>();

pub fn grid(side: usize) -> Grid {
    Grid::new((side / COLUMNS, side / ROWS), THREADS).shared_bytes(SHARED_BYTES)
}

/// The side is a multiple of the tile's sides.
#[kernel(block = THREADS, min_blocks = 2)]
pub fn tuned_sgemm(side: usize, a: &[f32], b: &[Four], c: &[Slot<Four>]) {
    // Two views of the same stages, as the left factor arrives one entry at a time.
    let packets = &block::dynamic_shared::<[Slot<Four>; STAGE]>()[..STAGES];
    let entries = &block::dynamic_shared::<[Slot<f32>; 4 * STAGE]>()[..STAGES];
    let (rank, stride, steps) = (thread::rank(), side / 4, side / DEPTH);
    let (top, left) = (block::index().y * ROWS, block::index().x * COLUMNS / 4);
    let fetch = |step: usize| {
        if step < steps {
            let (row, depth) = (rank / 8, rank % 8);
            for first in (0..ROWS / (THREADS / 8)).map(|round| round * (THREADS / 8)) {
                // In this order, ptxas 13.0 assigns registers that make the whole kernel 19% faster.
                for depth in (0..DEPTH / 8).map(|eight| 8 * eight + depth).rev() {
                    let from = &a[(top + row + first) * side + step * DEPTH + depth];
                    async_copy::start(
                        &entries[step % STAGES][depth * 4 * LEFT_WIDTH + row + first],
                        from,
                    );
                }
            }
            let to = &packets[step % STAGES][DEPTH * LEFT_WIDTH..];
            let place = |row, packet| &to[row * RIGHT_WIDTH + packet];
            start_tile::<_, DEPTH, { COLUMNS / 4 }>(place, b, step * DEPTH * stride + left, stride);
        }
        async_copy::commit();
    };
    let await_tiles = || {
        async_copy::wait::<{ STAGES as u32 - 2 }>();
        block::sync();
    };

    // 32 neighbours form 4 rows of 8, so that they read few distinct packets.
    let (y, x) = (rank / (4 * ACROSS) * 4 + rank / 8 % 4, rank % (4 * ACROSS) / 32 * 8 + rank % 8);
    let factors = |step: usize, depth: usize| -> ([_; OWN_ROWS / 4], [_; OWN_COLUMNS / 4]) {
        let (a, b) = packets[step % STAGES].split_at(DEPTH * LEFT_WIDTH);
        (
            array::from_fn(|i| *a[depth * LEFT_WIDTH + i * DOWN + y].get()),
            array::from_fn(|j| *b[depth * RIGHT_WIDTH + j * ACROSS + x].get()),
        )
    };

    let mut sums = [[0.0; OWN_COLUMNS]; OWN_ROWS];
    (0..STAGES - 1).for_each(fetch);
    await_tiles();
    let mut next = factors(0, 0);
    for step in 0..steps {
        fetch(step + STAGES - 1);
        for depth in 1..DEPTH + 1 {
            hint::unroll_fully();
            let (lefts, rights) = next;
            if depth < DEPTH {
                next = factors(step, depth);
            } else {
                await_tiles();
                next = factors(step + 1, 0);
            }
            for (row, a) in sums.iter_mut().zip(lefts.as_flattened()) {
                row.iter_mut().zip(rights.as_flattened()).for_each(|(sum, b)| *sum += a * b);
            }
        }
    }
    for (i, sums) in sums.iter().enumerate() {
        let row = top + (i / 4 * DOWN + y) * 4 + i % 4;
        for (j, &four) in sums.as_chunks().0.iter().enumerate() {
            c[row * stride + left + j * ACROSS + x].set(Packet(four));
        }
    }
}
