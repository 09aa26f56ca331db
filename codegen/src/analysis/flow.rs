//! The loops of a function, and which blocks lead to which.

use std::collections::{HashMap, HashSet};

use crate::kernel::FAULT;
use crate::llvm::{Block, Value};

pub struct Flow<'c> {
    /// The reachable blocks. Each comes before its successors, but for back edges.
    pub order: Vec<Block<'c>>,
    rank: HashMap<Block<'c>, usize>,
    successors: Vec<Vec<usize>>,
    /// For each block, the header of each loop that it is in.
    loops: Vec<HashSet<usize>>,
}

impl<'c> Flow<'c> {
    pub fn new(function: Value<'c>) -> Self {
        let order = reverse_postorder(function.blocks()[0]);
        let rank: HashMap<_, _> = order.iter().copied().zip(0..).collect();
        let successors: Vec<Vec<_>> = order
            .iter()
            .map(|block| block.successors().iter().map(|to| rank[to]).collect())
            .collect();

        let mut predecessors = vec![Vec::new(); order.len()];
        for (from, targets) in successors.iter().enumerate() {
            targets.iter().for_each(|&to| predecessors[to].push(from));
        }
        let mut loops = vec![HashSet::new(); order.len()];
        for header in 0..order.len() {
            let mut pending = predecessors[header].clone();
            while let Some(block) = pending.pop() {
                if block >= header && loops[block].insert(header) {
                    loops[header].insert(header);
                    pending.extend(&predecessors[block]);
                }
            }
        }
        Self { order, rank, successors, loops }
    }

    /// The successors of `block` that do not start another turn of a loop.
    pub fn forward_successors(&self, block: Block<'c>) -> impl Iterator<Item = Block<'c>> {
        let from = self.rank[&block];
        self.successors[from].iter().filter(move |&&to| to > from).map(|&to| self.order[to])
    }

    /// The header of each loop that `block` is in, from the innermost.
    pub fn headers(&self, block: Block<'c>) -> Vec<Block<'c>> {
        let mut ranks = Vec::from_iter(&self.loops[self.rank[&block]]);
        ranks.sort();
        ranks.into_iter().rev().map(|&rank| self.order[rank]).collect()
    }

    /// How many loops `block` is in.
    pub fn depth(&self, block: Block<'c>) -> usize {
        self.rank.get(&block).map_or(0, |&rank| self.loops[rank].len())
    }

    pub fn all_headers(&self) -> Vec<Block<'c>> {
        let ranks = (0..self.order.len()).filter(|at| self.loops[*at].contains(at));
        ranks.map(|at| self.order[at]).collect()
    }

    pub fn reaches(&self, block: Block<'c>) -> bool {
        self.rank.contains_key(&block)
    }

    /// Whether a thread can take the edge, and does not start another turn of a loop by it.
    pub fn is_forward(&self, [from, to]: [Block<'c>; 2]) -> bool {
        self.rank.get(&from).is_some_and(|from| *from < self.rank[&to])
    }

    /// Each block in order, with the last other one that every path to it passes.
    pub fn dominators(&self) -> Vec<(Block<'c>, Option<Block<'c>>)> {
        // Cooper, Harvey and Kennedy's iteration. The entry stands as its own dominator.
        let mut nearest = vec![None; self.order.len()];
        let mut has_changed = true;
        nearest[0] = Some(0);
        while std::mem::take(&mut has_changed) {
            for (from, targets) in self.successors.iter().enumerate() {
                for &to in targets {
                    let (mut a, mut b) = (from, nearest[to].unwrap_or(from));
                    while a != b {
                        let later = if a > b { &mut a } else { &mut b };
                        *later = nearest[*later].expect("a forward edge led there");
                    }
                    has_changed |= nearest[to].replace(a) != Some(a);
                }
            }
        }
        let dominator = |at: usize| nearest[at].filter(|_| at > 0).map(|it| self.order[it]);
        self.order.iter().enumerate().map(|(at, &block)| (block, dominator(at))).collect()
    }

    /// The blocks that start another turn of the innermost loop round `block`, if there is one.
    pub fn latches(&self, block: Block<'c>) -> Option<Vec<Block<'c>>> {
        let header = *self.loops[*self.rank.get(&block)?].iter().max()?;
        let latches =
            (header..self.order.len()).filter(|&from| self.successors[from].contains(&header));
        Some(latches.map(|from| self.order[from]).collect())
    }

    /// Whether `block` is in no loop, and leads to one.
    pub fn precedes_loop(&self, block: Block<'c>) -> bool {
        let Some(&start) = self.rank.get(&block) else { return false };
        let mut headers = (start + 1..self.order.len()).filter(|at| self.loops[*at].contains(at));
        self.loops[start].is_empty()
            && headers.any(|header| self.leads(start, header, &HashSet::new()))
    }

    /// The blocks of `function` that lead to a barrier or a shuffle, or have one.
    pub fn before_meetings(function: Value<'c>) -> HashSet<Block<'c>> {
        // The fault function is convergent too, as it ends the thread, and so is a line that marks a place.
        let meets = |call: &Value| {
            call.is_convergent()
                && call.callee().name() != FAULT
                && call.callee().assembly().is_none_or(|text| !text.is_empty())
        };
        let mut pending: Vec<_> =
            function.calls().into_iter().filter(meets).map(Value::block).collect();
        let mut found = HashSet::new();
        while let Some(block) = pending.pop() {
            if found.insert(block) {
                pending.extend(block.predecessors());
            }
        }
        found
    }

    /// Whether a thread passes through at most one of two blocks in a turn of the loops round them.
    pub fn are_alternatives(&self, a: Block<'c>, b: Block<'c>) -> bool {
        let (a, b) = (self.rank[&a], self.rank[&b]);
        let (around_a, around_b) = (&self.loops[a], &self.loops[b]);
        // A block that goes on to leave its loop is no longer counted as in it.
        let same_turn = if around_a.is_subset(around_b) || around_b.is_subset(around_a) {
            around_a | around_b
        } else {
            around_a & around_b
        };
        !self.leads(a, b, &same_turn) && !self.leads(b, a, &same_turn)
    }

    /// Whether there is a path that does not go back to one of `headers`.
    fn leads(&self, start: usize, end: usize, headers: &HashSet<usize>) -> bool {
        let (mut seen, mut pending) = (HashSet::from([start]), vec![start]);
        while let Some(from) = pending.pop() {
            let allowed =
                self.successors[from].iter().filter(|&&to| to > from || !headers.contains(&to));
            pending.extend(allowed.filter(|&&to| seen.insert(to)));
        }
        seen.contains(&end)
    }
}

fn reverse_postorder(entry: Block) -> Vec<Block> {
    let (mut order, mut seen) = (Vec::new(), HashSet::from([entry]));
    let mut path = vec![(entry, entry.successors())];
    while let Some((block, unvisited)) = path.last_mut() {
        match unvisited.pop() {
            Some(next) if seen.insert(next) => path.push((next, next.successors())),
            Some(_) => {}
            None => {
                order.push(*block);
                path.pop();
            }
        }
    }
    order.reverse();
    order
}
