//! A step of a search for shortest paths. A warp relaxes the edges of each vertex of the frontier.

use crate::prelude::*;

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Edge {
    target: u32,
    weight: u32,
}

#[kernel(block = 256)]
fn relax_edges(frontier: &[u32], starts: &[u32], edges: &[Edge], old: &[u32], new: &[AtomicU32]) {
    let (first, warps) = (thread::global_index() / warp::size(), grid::threads() / warp::size());
    for &vertex in frontier.iter().skip(first).step_by(warps) {
        let vertex = vertex as usize;
        let outgoing = &edges[starts[vertex] as usize..starts[vertex + 1] as usize];
        for edge in outgoing.iter().skip(warp::lane()).step_by(warp::size()) {
            let (target, distance) =
                (edge.target as usize, old[vertex].saturating_add(edge.weight));
            if distance < old[target] {
                new[target].fetch_min(distance, Ordering::Relaxed);
            }
        }
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let n = trial.size(1 << 19);
    let lists = trial.draw(n, |rng, _| {
        let degree = 4 + (160.0 * rng.f32().powi(3)) as usize;
        let edge = |_| Edge { target: rng.u32(..n as u32), weight: rng.u32(1..300) };
        Vec::from_iter((0..degree).map(edge))
    });
    let (edges, starts) = trial.upload_lists(&lists)?;
    let old = trial.random(n, |rng| rng.u32(..1000))?;
    let mut frontier = Vec::from_iter((0..n as u32).filter(|vertex| vertex % 8 != 0));
    trial.rng().shuffle(&mut frontier);
    let (frontier, mut least) = (trial.upload(frontier)?, vec![u32::MAX; n]);
    for &vertex in frontier.iter() {
        for &Edge { target, weight } in &lists[vertex as usize] {
            least[target as usize] = least[target as usize].min(old[vertex as usize] + weight);
        }
    }
    trial.compare(Job {
        shape: Shape::new(trial.size(4096), 256),
        output: (n, u32::MAX),
        ours: &|device, grid, new| {
            let (frontier, starts, edges) = (&frontier.buffer, &starts.buffer, &edges.buffer);
            relax_edges::launch(device, grid, frontier, starts, edges, &old.buffer, new)
        },
        twin: &[&frontier, &frontier.len(), &starts, &edges, &old],
        expected: &|vertex| if least[vertex] < old[vertex] { least[vertex] } else { u32::MAX },
        agreement: EXACT,
    })
}
