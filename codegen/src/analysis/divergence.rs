//! Finds the places that the threads of a block may not all come to together.
//!
//! They do if the ways from each branch on which threads may differ join before it. A value counts as
//! differing unless it follows from the launch alone.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use super::flow::Flow;
use super::origins::{CONSTANT, GLOBAL};
use crate::llvm::{Block, Opcode, Value};

pub struct Divergence<'a, 'c> {
    /// The functions whose results are the same in all threads, given the same arguments.
    pub uniform: &'a [&'a str],
    /// Those whose results are always the same.
    pub agreed: &'a [&'a str],
    /// The blocks that are asked about.
    pub meetings: HashSet<Block<'c>>,
    /// Whether a thread that has come to a block still counts. If not, it leads to none that does.
    pub counts: &'a dyn Fn(Block<'c>) -> bool,
}

impl<'c> Divergence<'_, 'c> {
    pub fn parted_meetings(&self, function: Value<'c>) -> HashSet<Block<'c>> {
        let (flow, mut pending) = (Flow::new(function), function.instructions());
        let order =
            HashMap::<_, _>::from_iter(flow.order.iter().enumerate().map(|(rank, &block)| {
                (block, (self.meetings.contains(&block), Reverse(flow.depth(block)), rank))
            }));
        pending.retain(|&it| self.is_source(it));
        let (mut seen, mut joined, mut parted) = (HashSet::new(), HashSet::new(), HashSet::new());
        while let Some(value) = pending.pop() {
            let is_agreed = self.agreed.iter().any(|it| value.is_call_to(it));
            if !seen.insert(value) || is_agreed || !flow.reaches(value.block()) {
                continue;
            }
            pending.extend(value.users());
            if matches!(value.opcode(), Opcode::Br | Opcode::Switch)
                && let (apart, join) = self.until_joined(value.block(), &order)
                && !apart.is_empty()
            {
                parted.extend(apart.iter().filter(|it| self.meetings.contains(it)));
                let blocks = apart.into_iter().chain(join).filter(|&it| joined.insert(it));
                pending.extend(
                    blocks.flat_map(Block::instructions).filter(|it| it.opcode() == Opcode::Phi),
                );
            }
        }
        parted
    }

    /// The blocks after `branch` and before one that all ways pass, and that one.
    ///
    /// Any `order` is right, and a good one stops early.
    fn until_joined(
        &self,
        branch: Block<'c>,
        order: &HashMap<Block<'c>, impl Ord>,
    ) -> (Vec<Block<'c>>, Option<Block<'c>>) {
        let mut seen = HashSet::new();
        let mut is_new = |&block: &Block<'c>| (self.counts)(block) && seen.insert(block);
        let mut frontier = Vec::from_iter(branch.successors().into_iter().filter(&mut is_new));
        let (mut apart, mut has_returned) = (Vec::new(), false);
        while frontier.len() > usize::from(!has_returned) {
            let first = (0..frontier.len()).min_by_key(|&at| &order[&frontier[at]]);
            let block = frontier.swap_remove(first.expect("it is not empty"));
            has_returned |= block.terminator().opcode() == Opcode::Return;
            frontier.extend(block.successors().into_iter().filter(&mut is_new));
            apart.push(block);
        }
        (apart, frontier.pop())
    }

    /// Whether an instruction may differ between threads even if its operands do not.
    fn is_source(&self, instruction: Value<'c>) -> bool {
        match instruction.opcode() {
            Opcode::Alloca | Opcode::AtomicRMW | Opcode::AtomicCmpXchg => true,
            Opcode::Load => !is_read_only(instruction.operand(0), instruction.function()),
            Opcode::Call => !self.uniform.iter().any(|prefix| instruction.is_call_to(prefix)),
            _ => false,
        }
    }
}

/// Whether `pointer` is into the arguments, a static, a constant or a buffer that no thread writes.
fn is_read_only<'c>(pointer: Value<'c>, function: Value<'c>) -> bool {
    if matches!(pointer.opcode(), Opcode::GetElementPtr | Opcode::AddrSpaceCast) {
        return is_read_only(pointer.operand(0), function);
    }
    if pointer.is_variable() {
        return [GLOBAL, CONSTANT].contains(&pointer.ty().space());
    }
    let has = |name| function.has_parameter_with(pointer, name);
    has("readonly") && (has("noalias") || has("byval"))
}
