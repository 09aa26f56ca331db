//! Which blocks every path to a block passes, and what the branches on the way have shown.

use std::collections::HashMap;
use std::iter::successors;

use super::flow::Flow;
use crate::llvm::{Block, Opcode, Value};

pub struct Dominators<'c>(HashMap<Block<'c>, Option<Block<'c>>>);

impl<'c> Dominators<'c> {
    pub fn new(flow: &Flow<'c>) -> Self {
        Self(flow.dominators().into_iter().collect())
    }

    /// `block`, and then each one that dominates it.
    pub fn upwards(&self, block: Block<'c>) -> impl Iterator<Item = Block<'c>> {
        successors(Some(block), |block| *self.0.get(block)?)
    }

    /// Whether `value` has been computed whenever a thread ends `block`.
    pub fn is_available(&self, value: Value<'c>, block: Block<'c>) -> bool {
        !value.is_instruction() || self.upwards(block).any(|it| it == value.block())
    }

    /// Whether every path to the instruction `later` passes `earlier`.
    pub fn precedes(&self, earlier: Value<'c>, later: Value<'c>) -> bool {
        if earlier.block() == later.block() {
            successors(earlier.next(), |it| it.next()).any(|it| it == later)
        } else {
            self.is_available(earlier, later.block())
        }
    }

    /// The conditions whose values are known in `block`, from branches and from what the function assumes.
    pub fn conditions(&self, block: Block<'c>) -> Vec<(Value<'c>, bool)> {
        let entered = |to: Block<'c>| match to.predecessors()[..] {
            [only] => conditions_on_edge(only, to),
            _ => Vec::new(),
        };
        let assumed = self.upwards(block).skip(1).last().into_iter().flat_map(Block::instructions);
        let assumed = assumed.filter(|it| it.is_call_to("llvm.assume"));
        self.upwards(block)
            .flat_map(entered)
            .chain(assumed.map(|it| it.operand(0)).chain(assumptions(block)).map(|it| (it, true)))
            .collect()
    }
}

/// What `core` promises in `block`, as its binary search does, before anything could end the thread.
pub fn assumptions(block: Block) -> impl Iterator<Item = Value> {
    let calls = block.instructions().into_iter().filter(|it| it.is_call());
    let certain =
        calls.take_while(|it| it.callee().is_function() && it.callee().has_attribute("willreturn"));
    let conditions = certain.filter(|it| it.is_call_to("llvm.assume")).map(|it| it.operand(0));
    // The entry block has those of the launch, which the steps know better.
    conditions.filter(move |_| !block.predecessors().is_empty())
}

/// What the branch from one block to another shows: the value of its condition, and of its parts.
pub fn conditions_on_edge<'c>(from: Block<'c>, to: Block<'c>) -> Vec<(Value<'c>, bool)> {
    let ways = from.successors();
    let Some(condition) = from.terminator().condition().filter(|_| ways[0] != ways[1]) else {
        return Vec::new();
    };
    implied(condition, ways[0] == to)
}

/// What follows from `condition` having the value `truth`, starting with just that.
pub fn implied(condition: Value, truth: bool) -> Vec<(Value, bool)> {
    let (mut known, mut pending) = (Vec::new(), vec![(condition, truth)]);
    while let Some((next, truth)) = pending.pop().filter(|_| known.len() < MOST_PARTS) {
        known.push((next, truth));
        pending.extend(next.parts_that_are(truth).into_iter().flatten().map(|it| (it, truth)));
        // A `bool` in a struct is a byte.
        if next.opcode() == Opcode::Trunc && next.operand(0).opcode() == Opcode::Select {
            let choice = next.operand(0);
            let is_ruled_out = |&way: &usize| choice.operand(way).as_int() == Some((!truth).into());
            pending.extend((1..3).find(is_ruled_out).map(|way| (choice.operand(0), way == 2)));
        }
    }
    known
}

/// Parts can be shared, so their tree can be far larger than the function.
const MOST_PARTS: usize = 32;
