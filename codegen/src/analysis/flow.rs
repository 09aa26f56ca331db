//! The loops of a function, and which blocks lead to which.

use std::collections::{HashMap, HashSet};

use super::graphs::{nearest_dominators, reverse_postorder};
use crate::kernel::FAULT;
use crate::llvm::{Block, Opcode, Value};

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
        let order = reverse_postorder(function.blocks()[0], Block::successors);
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

    /// The blocks of the loop with this `header`, in their order.
    pub fn blocks_of(&self, header: Block<'c>) -> impl Iterator<Item = Block<'c>> {
        let header = self.rank[&header];
        (header..self.order.len())
            .filter(move |&at| self.loops[at].contains(&header))
            .map(|at| self.order[at])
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
        let nearest = nearest_dominators(&self.successors);
        let dominator = |at: usize| (at > 0).then(|| self.order[nearest[at]]);
        self.order.iter().enumerate().map(|(at, &block)| (block, dominator(at))).collect()
    }

    /// For each block, the first other one that every path from it passes on the way to a return.
    pub fn post_dominators(&self) -> HashMap<Block<'c>, Block<'c>> {
        let returns = self.order.iter().filter(|it| it.terminator().opcode() == Opcode::Return);
        let earlier = |block: Option<Block<'c>>| {
            let blocks =
                block.map_or_else(|| returns.clone().copied().collect(), Block::predecessors);
            Vec::from_iter(blocks.into_iter().filter(|&it| self.reaches(it)).map(Some))
        };
        let order = reverse_postorder(None, earlier);
        let rank: HashMap<_, _> = order.iter().copied().zip(0..).collect();
        let ranks = |&block| earlier(block).iter().map(|it| rank[it]).collect();
        let nearest = nearest_dominators(&Vec::from_iter(order.iter().map(ranks)));
        order.iter().zip(nearest).filter_map(|(&block, at)| block.zip(order[at])).collect()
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

    /// The barriers and shuffles of `function`.
    pub fn meetings(function: Value<'c>) -> Vec<Value<'c>> {
        // The fault function is convergent too, as it ends the thread, and so is a line that marks a place.
        let meets = |call: &Value| {
            call.is_convergent()
                && call.callee().name() != FAULT
                && call.callee().assembly().is_none_or(|text| !text.is_empty())
        };
        function.calls().into_iter().filter(meets).collect()
    }

    /// The headers of the loops that have one of those, and of the outermost loops with a branch before such a loop.
    ///
    /// A fault in a branch cannot seem to rejoin the warp, which would then cost that later loop its uniform registers.
    pub fn loops_in_step(&self) -> HashSet<Block<'c>> {
        let meetings = Self::meetings(self.order[0].terminator().function()).into_iter();
        let reached = meetings.filter(|it| self.reaches(it.block()));
        let mut headers = HashSet::from_iter(reached.flat_map(|it| self.headers(it.block())));
        let earlier = Self::leading_to(headers.iter().map(|it: &Block| it.terminator()));
        let forks = |header: Block<'c>, block: Block<'c>| {
            block.successors().into_iter().filter(|&it| self.headers(it).contains(&header)).count()
                > 1
        };
        let prepares = |&header: &Block<'c>| {
            self.depth(header) == 1
                && earlier.contains(&header)
                && self.blocks_of(header).any(|it| forks(header, it))
        };
        headers.extend(self.all_headers().into_iter().filter(prepares));
        headers
    }

    /// The blocks that lead to one of those, or have one.
    pub fn before_meetings(function: Value<'c>) -> HashSet<Block<'c>> {
        Self::leading_to(Self::meetings(function))
    }

    /// The blocks from which a thread can come to one of `instructions`.
    pub fn leading_to(instructions: impl IntoIterator<Item = Value<'c>>) -> HashSet<Block<'c>> {
        let mut pending = Vec::from_iter(instructions.into_iter().map(Value::block));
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
