//! A step of a search for communities: each vertex takes the heaviest label among its neighbours.

use std::cmp::Reverse;

use crate::prelude::*;

/// A vertex ignores the labels that it meets after this many.
const TALLIES: usize = 16;

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Link {
    target: u32,
    weight: u32,
}

#[derive(Clone, Copy, Default)]
struct Tally {
    label: u32,
    weight: u32,
}

/// The least label wins a tie.
fn heaviest(links: &[Link], labels: &[u32]) -> Option<u32> {
    let (mut tallies, mut len) = ([Tally::default(); TALLIES], 0);
    for &Link { target, weight } in links {
        let label = labels[target as usize];
        if let Some(tally) = tallies[..len].iter_mut().find(|it| it.label == label) {
            tally.weight += weight;
        } else if len < TALLIES {
            tallies[len] = Tally { label, weight };
            len += 1;
        }
    }
    tallies[..len].iter().max_by_key(|it| (it.weight, Reverse(it.label))).map(|it| it.label)
}

#[kernel(block = 256)]
fn label_propagation(links: &[Link], starts: &[u32], labels: &[u32], next: Disjoint<u32>) {
    for (vertex, label) in next {
        let own = &links[starts[vertex] as usize..starts[vertex + 1] as usize];
        *label = heaviest(own, labels).unwrap_or(labels[vertex]);
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let n = trial.size(1 << 20);
    let lists: Vec<Vec<Link>> = trial.draw(n, |rng, vertex| {
        let degree = rng.usize(..36);
        let link = |_| {
            let reach = if rng.u8(..5) == 0 { n } else { 200 };
            Link { target: ((vertex + rng.usize(..reach)) % n) as u32, weight: rng.u32(1..10) }
        };
        (0..degree).map(link).collect()
    });
    let (links, starts) = trial.upload_lists(&lists)?;
    let labels = trial.upload(trial.draw(n, |rng, vertex| vertex as u32 / 64 + rng.u32(..3)))?;
    trial.compare(Job {
        shape: Shape::cover(n, 256),
        output: (n, u32::MAX),
        ours: &|device, grid, to| {
            let (links, starts) = (&links.buffer, &starts.buffer);
            label_propagation::launch(device, grid, links, starts, &labels.buffer, to)
        },
        twin: &[&links, &starts, &labels, &n],
        expected: &|vertex| heaviest(&lists[vertex], &labels).unwrap_or(labels[vertex]),
        agreement: EXACT,
    })
}
