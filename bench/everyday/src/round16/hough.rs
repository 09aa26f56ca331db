//! The strongest line at each angle among the edges of each frame, by Hough's transform. A block
//! gathers the votes for one angle in shared memory.

use crate::prelude::*;

const THREADS: usize = 128;
const BINS: usize = 1024;
const FRACTION_BITS: u32 = 14;

/// From the centre of its frame.
#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Edge {
    x: i16,
    y: i16,
}

impl Edge {
    /// The normal is in fixed point.
    fn bin(&self, [cos, sin]: [i32; 2]) -> usize {
        let distance = (i32::from(self.x) * cos + i32::from(self.y) * sin) >> FRACTION_BITS;
        (distance + BINS as i32 / 2) as usize
    }
}

/// A line is its votes and its bin.
#[kernel(block = THREADS)]
fn hough(edges: &[Edge], starts: &[u32], normals: &[[i32; 2]], lines: &[Slot<[u32; 2]>]) {
    let votes = shared!([AtomicU32; BINS]);
    let (angle, frame, rank) = (block::index().x, block::index().y, thread::rank());
    let own_bins = (rank..BINS).step_by(THREADS);
    for bin in own_bins.clone() {
        votes[bin].store(0, Ordering::Relaxed);
    }
    block::sync();
    let (edges, normal) =
        (&edges[starts[frame] as usize..starts[frame + 1] as usize], normals[angle]);
    for edge in edges.iter().skip(rank).step_by(THREADS) {
        votes[edge.bin(normal)].fetch_add(1, Ordering::Relaxed);
    }
    block::sync();
    let own = own_bins.map(|bin| (votes[bin].load(Ordering::Relaxed), bin as u32)).max();
    let best = block::reduce(own.unwrap_or_default(), Ord::max);
    if rank == 0 {
        lines[frame * normals.len() + angle].set(best.into());
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let (n, angles) = (trial.size(1 << 10), 120);
    let frames = trial.draw(n, |rng, _| {
        let mut edges = Vec::new();
        for _ in 0..rng.usize(20..40) {
            let ([x, y], [dx, dy]) = (rng.array(-200.0, 200.0), rng.array(-1.0, 1.0));
            let at = |k: u8| Edge {
                x: (x + dx * f32::from(k)) as i16,
                y: (y + dy * f32::from(k)) as i16,
            };
            edges.extend((0..rng.u8(60..150)).map(at));
        }
        edges.sort_unstable_by_key(|edge| (edge.y, edge.x));
        edges
    });
    let (edges, starts) = trial.upload_lists(&frames)?;
    let normals = trial.upload(trial.draw(angles, |_, i| {
        let (sin, cos) = (std::f64::consts::PI * i as f64 / angles as f64).sin_cos();
        [cos, sin].map(|it| (it * f64::from(1 << FRACTION_BITS)).round() as i32)
    }))?;
    trial.compare(Job {
        shape: Shape::new((angles, n), THREADS),
        output: (n * angles, [0; 2]),
        ours: &|device, grid, to| {
            hough::launch(device, grid, &edges.buffer, &starts.buffer, &normals.buffer, to)
        },
        twin: &[&edges, &starts, &normals, &angles],
        expected: &|i| {
            let mut votes = [0_u32; BINS];
            frames[i / angles].iter().for_each(|edge| votes[edge.bin(normals[i % angles])] += 1);
            votes.into_iter().zip(0..).max().unwrap_or_default().into()
        },
        agreement: EXACT,
    })
}
