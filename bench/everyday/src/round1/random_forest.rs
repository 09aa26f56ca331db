//! The class for which most trees of a forest vote, with a thread for each sample.

use crate::prelude::*;

const CLASSES: usize = 8;

#[derive(Clone, Copy, DeviceCopy)]
#[repr(u32)]
enum Node {
    Leaf {
        class: u32,
    },
    /// The right child follows the left one.
    Split {
        feature: u32,
        threshold: f32,
        left: u32,
    },
}

/// The first nodes are the roots of the `trees`.
fn classify(nodes: &[Node], trees: usize, sample: &[f32]) -> u32 {
    let mut votes = [0_u32; CLASSES];
    for root in 0..trees {
        let mut at = root;
        let class = loop {
            match nodes[at] {
                Node::Leaf { class } => break class,
                Node::Split { feature, threshold, left } => {
                    at = left as usize + usize::from(sample[feature as usize] > threshold);
                }
            }
        };
        votes[class as usize] += 1;
    }
    votes.iter().enumerate().max_by_key(|&(_, count)| count).map_or(0, |(class, _)| class as u32)
}

#[kernel(block = 128)]
fn random_forest(
    nodes: &[Node],
    trees: usize,
    samples: &[f32],
    features: usize,
    classes: Disjoint<u32>,
) {
    for (i, class) in classes {
        *class = classify(nodes, trees, &samples[i * features..][..features]);
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let (n, trees, features, mut rng) = (trial.size(1 << 18), 48, 24, trial.rng());
    let (mut nodes, mut depths) = (Vec::new(), vec![0; trees]);
    while let Some(&depth) = depths.get(nodes.len()) {
        if depth == 12 || depth > 3 && rng.u8(..5) == 0 {
            nodes.push(Node::Leaf { class: rng.u32(..CLASSES as u32) });
        } else {
            let (feature, threshold) = (rng.u32(..features as u32), rng.between(0.2, 0.8));
            nodes.push(Node::Split { feature, threshold, left: depths.len() as u32 });
            depths.extend([depth + 1; 2]);
        }
    }
    let (nodes, samples) = (trial.upload(nodes)?, trial.random(n * features, Rng::f32)?);
    trial.compare(Job {
        shape: Shape::cover(n, 128),
        output: (n, u32::MAX),
        ours: &|device, grid, to| {
            random_forest::launch(device, grid, &nodes.buffer, trees, &samples.buffer, features, to)
        },
        twin: &[&nodes, &trees, &samples, &features, &n],
        expected: &|i| classify(&nodes, trees, &samples[i * features..][..features]),
        agreement: EXACT,
    })
}
