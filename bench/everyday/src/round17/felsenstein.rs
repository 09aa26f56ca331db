//! The log-likelihood of each column of aligned DNA on a family tree in `f64`, by Felsenstein's
//! pruning, averaged over four rates of mutation.

use std::array::from_fn;
use std::ops::Range;

use crate::prelude::*;

const SPECIES: u32 = 64;
const RATES: [f64; 4] = [0.14, 0.48, 1.0, 2.38];
const FREQUENCIES: [f64; 4] = [0.3, 0.2, 0.2, 0.3];
/// It is enough, as the larger of two subtrees comes first.
const DEPTH: usize = SPECIES.ilog2() as usize + 1;

/// The likelihood of all that lies below a node, given each base there.
type Partial = [f64; 4];

#[derive(Clone, Copy, DeviceCopy)]
#[repr(u32)]
enum Node {
    Leaf { species: u32 },
    Ancestor,
}

/// A node with the branch above it. Children come before their parent.
#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Branch {
    node: Node,
    transitions: [[[f64; 4]; 4]; RATES.len()],
}

fn dot(a: &Partial, b: &Partial) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// A letter of the `alignment` has a bit for each base that it may be.
fn log_likelihood(tree: &[Branch], alignment: &[u8], sites: usize, site: usize) -> f64 {
    let at_rate = |rate: usize| {
        let (mut stack, mut len) = ([Partial::default(); DEPTH], 0);
        for branch in tree {
            let partial: Partial = match branch.node {
                Node::Leaf { species } => {
                    let letter = alignment[species as usize * sites + site];
                    from_fn(|base| f64::from((letter >> base) & 1))
                }
                Node::Ancestor => {
                    len -= 2;
                    from_fn(|base| stack[len][base] * stack[len + 1][base])
                }
            };
            stack[len] = branch.transitions[rate].map(|row| dot(&row, &partial));
            len += 1;
        }
        dot(&FREQUENCIES, &stack[0])
    };
    ((0..RATES.len()).map(at_rate).sum::<f64>() / RATES.len() as f64).ln()
}

#[kernel(block = 128)]
fn felsenstein(tree: &[Branch], alignment: &[u8], sites: usize, likelihoods: Disjoint<f64>) {
    for (site, likelihood) in likelihoods {
        *likelihood = log_likelihood(tree, alignment, sites, site);
    }
}

fn grow(tree: &mut Vec<Branch>, species: Range<u32>, rng: &mut Rng) {
    let node = if species.len() == 1 {
        Node::Leaf { species: species.start }
    } else {
        let split = rng.u32((species.start + species.end).div_ceil(2)..species.end);
        grow(tree, species.start..split, rng);
        grow(tree, split..species.end, rng);
        Node::Ancestor
    };
    let length = 0.01 + 0.2 * rng.f64();
    let transitions = RATES.map(|rate| {
        let kept = (-rate * length).exp();
        let chance =
            |from, to| (1.0 - kept) * FREQUENCIES[to] + if from == to { kept } else { 0.0 };
        from_fn(|from| from_fn(|to| chance(from, to)))
    });
    tree.push(Branch { node, transitions });
}

pub fn run(trial: &Trial) -> Outcome {
    let (n, mut tree) = (trial.size(1 << 17), Vec::new());
    grow(&mut tree, 0..SPECIES, &mut trial.rng());
    let tree = trial.upload(tree)?;
    let usual = trial.draw(n, |rng, _| 1_u8 << rng.u8(..4));
    let alignment =
        trial.upload(trial.draw(SPECIES as usize * n, |rng, i| match rng.u8(..20) {
            0 => 0b1111,
            1..4 => 1 << rng.u8(..4),
            _ => usual[i % n],
        }))?;
    trial.compare(Job {
        shape: Shape::cover(n, 128),
        output: (n, f64::NAN),
        ours: &|device, grid, to| {
            felsenstein::launch(device, grid, &tree.buffer, &alignment.buffer, n, to)
        },
        twin: &[&tree, &tree.len(), &alignment, &n],
        expected: &|site| log_likelihood(&tree, &alignment, n, site),
        agreement: within(1e-12),
    })
}
