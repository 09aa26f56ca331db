//! The triangles at each vertex of a directed graph, by merging sorted lists for each edge.

use std::cmp::Ordering::{Equal, Greater, Less};

use crate::prelude::*;

fn count_common(mut a: &[u32], mut b: &[u32]) -> u32 {
    let mut common = 0;
    while let ([x, after_x @ ..], [y, after_y @ ..]) = (a, b) {
        match x.cmp(y) {
            Less => a = after_x,
            Greater => b = after_y,
            Equal => (a, b, common) = (after_x, after_y, common + 1),
        }
    }
    common
}

#[kernel(block = 256)]
fn triangles(starts: &[u32], sources: &[u32], targets: &[u32], counts: &[AtomicU32]) {
    let edge = thread::global_index();
    let Some(&source) = sources.get(edge) else { return };
    let neighbours = |vertex: u32| {
        &targets[starts[vertex as usize] as usize..starts[vertex as usize + 1] as usize]
    };
    let common = count_common(neighbours(source), neighbours(targets[edge]));
    if common > 0 {
        counts[source as usize].fetch_add(common, Ordering::Relaxed);
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let n = trial.size(1 << 17);
    let lists = trial.draw(n, |rng, vertex| {
        let degree = rng.usize(4..48);
        let mut list =
            Vec::from_iter((0..degree).map(|_| ((vertex + rng.usize(1..200)) % n) as u32));
        list.sort_unstable();
        list.dedup();
        list
    });
    let (targets, starts) = trial.upload_lists(&lists)?;
    let sources = (0..).zip(&lists).flat_map(|(vertex, list)| list.iter().map(move |_| vertex));
    let sources = trial.upload(sources.collect())?;
    trial.compare(Job {
        shape: Shape::cover(targets.len(), 256),
        output: (n, 0),
        ours: &|device, grid, to| {
            triangles::launch(device, grid, &starts.buffer, &sources.buffer, &targets.buffer, to)
        },
        twin: &[&starts, &sources, &targets, &targets.len()],
        expected: &|vertex| {
            let second = lists[vertex].iter().flat_map(|&next| &lists[next as usize]);
            second.filter(|it| lists[vertex].contains(it)).count() as u32
        },
        agreement: EXACT,
    })
}
