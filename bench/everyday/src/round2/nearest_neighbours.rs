//! The eight nearest points to each query by brute force, with the points in tiles of shared memory.

use crate::prelude::*;

const THREADS: usize = 128;
const K: usize = 8;

type Point = [f32; 3];

/// The best so far, nearest first.
struct Nearest {
    distances: [f32; K],
    indices: [u32; K],
}

impl Nearest {
    fn new() -> Self {
        Self { distances: [f32::INFINITY; K], indices: [0; K] }
    }

    fn offer(&mut self, distance: f32, index: u32) {
        if distance >= self.distances[K - 1] {
            return;
        }
        (self.distances[K - 1], self.indices[K - 1]) = (distance, index);
        for i in (1..K).rev() {
            if self.distances[i] < self.distances[i - 1] {
                self.distances.swap(i, i - 1);
                self.indices.swap(i, i - 1);
            }
        }
    }
}

fn squared_distance(a: Point, b: Point) -> f32 {
    a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum()
}

/// There is a query for each thread.
#[kernel(block = THREADS)]
fn nearest_neighbours(points: &[Point], queries: &[Point], neighbours: &[Slot<[u32; K]>]) {
    let staged = shared!([Slot<Point>; THREADS]);
    let (query, mut nearest) = (queries[thread::global_index()], Nearest::new());
    for (number, tile) in points.chunks(THREADS).enumerate() {
        if let Some(&point) = tile.get(thread::rank()) {
            staged[thread::rank()].set(point);
        }
        block::sync();
        for (i, point) in staged[..tile.len()].iter().enumerate() {
            nearest.offer(squared_distance(query, point.get()), (number * THREADS + i) as u32);
        }
        block::sync();
    }
    neighbours[thread::global_index()].set(nearest.indices);
}

pub fn run(trial: &Trial) -> Outcome {
    let n = trial.size(1 << 17);
    let points = trial.random(3000, |rng| rng.array(0.0, 1.0))?;
    let queries = trial.random(n, |rng| rng.array(0.0, 1.0))?;
    trial.compare(Job {
        shape: Shape::cover(n, THREADS),
        output: (n, [0; K]),
        ours: &|device, grid, to| {
            nearest_neighbours::launch(device, grid, &points.buffer, &queries.buffer, to)
        },
        twin: &[&points, &points.len(), &queries],
        expected: &|i| {
            let distances = points.iter().map(|&it| squared_distance(queries[i], it).to_bits());
            let mut all = Vec::from_iter(distances.zip(0..));
            all.select_nth_unstable(K).0.sort_unstable();
            std::array::from_fn(|rank| all[rank].1)
        },
        agreement: EXACT.but_for(0.001),
    })
}
