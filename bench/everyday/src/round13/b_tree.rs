//! The sum of the values in each range of keys, by descending a B+ tree and following its leaves.

use std::iter::successors;

use crate::prelude::*;

const KEYS: usize = 15;
const NO_LEAF: u32 = u32::MAX;

#[derive(Clone, Copy, Default, DeviceCopy)]
#[repr(C)]
struct Branch {
    len: u32,
    /// The least key under each child but the first.
    keys: [u32; KEYS],
    children: [u32; KEYS + 1],
}

#[derive(Clone, Copy, Default, DeviceCopy)]
#[repr(C)]
struct Leaf {
    len: u32,
    keys: [u32; KEYS],
    values: [u32; KEYS],
    next: u32,
}

#[derive(KernelArgs)]
struct Tree<'a> {
    branches: &'a [Branch],
    leaves: &'a [Leaf],
    root: u32,
    height: u32,
}

impl Tree<'_> {
    fn leaf_of(&self, key: u32) -> &Leaf {
        let mut node = self.root;
        for _ in 0..self.height {
            let branch = &self.branches[node as usize];
            let child = branch.keys[..branch.len as usize].partition_point(|&it| it <= key);
            node = branch.children[child];
        }
        &self.leaves[node as usize]
    }

    fn range(&self, low: u32, high: u32) -> impl Iterator<Item = u32> {
        let next = |leaf: &&Leaf| (leaf.next != NO_LEAF).then(|| &self.leaves[leaf.next as usize]);
        successors(Some(self.leaf_of(low)), next)
            .flat_map(|leaf| leaf.keys[..leaf.len as usize].iter().zip(&leaf.values))
            .skip_while(move |&(&key, _)| key < low)
            .take_while(move |&(&key, _)| key < high)
            .map(|(_, &value)| value)
    }
}

#[kernel(block = 256)]
fn b_tree(tree: Tree, ranges: &[[u32; 2]], sums: Disjoint<u64>) {
    for (i, sum) in sums {
        let [low, high] = ranges[i];
        *sum = tree.range(low, high).map(u64::from).sum();
    }
}

/// Nodes are from half full to full, as insertions leave them.
fn split_unevenly<'a, T>(rng: &mut Rng, mut items: &'a [T], most: usize) -> Vec<&'a [T]> {
    let mut runs = Vec::new();
    while !items.is_empty() {
        let (run, rest) = items.split_at(rng.usize(most / 2..=most).min(items.len()));
        runs.push(run);
        items = rest;
    }
    runs
}

/// Also gives the height. The root is the last branch.
fn build(rng: &mut Rng, rows: &[(u32, u32)]) -> (Vec<Branch>, Vec<Leaf>, u32) {
    let (mut branches, mut leaves, mut height) = (Vec::new(), Vec::new(), 0);
    for (run, next) in split_unevenly(rng, rows, KEYS).into_iter().zip(1..) {
        let mut leaf = Leaf { len: run.len() as u32, next, ..Leaf::default() };
        for (k, &row) in run.iter().enumerate() {
            (leaf.keys[k], leaf.values[k]) = row;
        }
        leaves.push(leaf);
    }
    leaves.last_mut().expect("there are rows").next = NO_LEAF;
    let mut level: Vec<(u32, u32)> = leaves.iter().map(|leaf| leaf.keys[0]).zip(0..).collect();
    while level.len() > 1 {
        let mut above = Vec::new();
        for run in split_unevenly(rng, &level, KEYS + 1) {
            let mut branch = Branch { len: run.len() as u32 - 1, ..Branch::default() };
            branch.children[0] = run[0].1;
            for (k, &child) in run[1..].iter().enumerate() {
                (branch.keys[k], branch.children[k + 1]) = child;
            }
            above.push((run[0].0, branches.len() as u32));
            branches.push(branch);
        }
        (level, height) = (above, height + 1);
    }
    (branches, leaves, height)
}

pub fn run(trial: &Trial) -> Outcome {
    let (n, count) = (trial.size(1 << 21), trial.size(1 << 23));
    let rows = trial.draw(count, |rng, i| (100 * i as u32 + rng.u32(..100), rng.u32(..)));
    let (branches, leaves, height) = build(&mut trial.rng(), &rows);
    let root = branches.len() as u32 - 1;
    let (branches, leaves) = (trial.upload(branches)?, trial.upload(leaves)?);
    let ranges = trial.random(n, |rng| {
        let low = rng.u32(..100 * count as u32);
        [low, low + rng.u32(..2000)]
    })?;
    trial.compare(Job {
        shape: Shape::cover(n, 256),
        output: (n, u64::MAX),
        ours: &|device, grid, to| {
            let tree =
                TreeArgs { branches: &branches.buffer, leaves: &leaves.buffer, root, height };
            b_tree::launch(device, grid, tree, &ranges.buffer, to)
        },
        twin: &[&branches, &leaves, &root, &height, &ranges, &n],
        expected: &|i| {
            let [start, end] = ranges[i].map(|key| rows.partition_point(|row| row.0 < key));
            rows[start..end].iter().map(|row| u64::from(row.1)).sum()
        },
        agreement: EXACT,
    })
}
