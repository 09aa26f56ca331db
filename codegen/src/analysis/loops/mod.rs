//! Estimates the size of each loop, in the instructions that outlast unrolling, and its turns.

pub mod gains;
mod trips;

use std::collections::HashMap;

use kernite_abi::intrinsic;

use super::flow::Flow;
use super::maths;
use crate::llvm::{Block, Opcode, Value};

/// The longest loop that LLVM writes out unasked.
pub const UNASKED_TRIPS: usize = 128;

const MATHS_FUNCTION: usize = 40;

pub struct Loop<'c> {
    pub header: Block<'c>,
    pub parent: Option<Block<'c>>,
    /// Without the loops inside it.
    pub size: usize,
    pub trips: Option<usize>,
    /// Whether it has a second way out, other than by a fault.
    pub leaves_early: bool,
    /// Whether a turn takes one of several ways. A division of floats does, for its slow path.
    pub branches: bool,
    pub hint: Option<Value<'c>>,
}

/// The size of what is in no loop, and the loops, each before the one round it.
///
/// A call counts for the size of its callee, if that is among the `inlined`.
pub fn measure<'c>(flow: &Flow<'c>, inlined: &HashMap<Value<'c>, usize>) -> (usize, Vec<Loop<'c>>) {
    let (mut straight, mut loops) = (0, Vec::new());
    let (mut positions, mut members) = (HashMap::new(), HashMap::<_, Vec<_>>::new());
    for &block in &flow.order {
        let (headers, instructions) = (flow.headers(block), block.instructions());
        let size: usize = instructions.iter().map(|&it| weight(it, inlined)).sum();
        if headers.first() == Some(&block) {
            positions.insert(block, loops.len());
            let parent = headers.get(1).copied();
            loops.push(Loop {
                header: block,
                parent,
                size: 0,
                trips: None,
                leaves_early: false,
                branches: false,
                hint: None,
            });
        }
        headers.iter().for_each(|&header| members.entry(header).or_default().push(block));
        let Some(innermost) = headers.first() else {
            straight += size;
            continue;
        };
        let innermost = &mut loops[positions[innermost]];
        let is_hint = |it: &Value| it.is_call() && it.callee().name() == intrinsic::unroll;
        innermost.size += size;
        let stays = |&it: &Block| flow.headers(it).first() == headers.first();
        let divides = |it: &Value| it.opcode() == Opcode::FDiv && !it.operand(1).is_constant();
        innermost.branches |= instructions.iter().any(divides)
            || block.successors().into_iter().filter(stays).count() > 1;
        innermost.hint = innermost.hint.or(instructions.into_iter().find(is_hint));
    }
    for each in &mut loops {
        let blocks = &members[&each.header];
        each.trips = trips::estimate(each.header, blocks);
        each.leaves_early = blocks.iter().filter(|&&it| trips::leaves(it, blocks)).count() > 1;
    }
    loops.reverse();
    (straight, loops)
}

fn weight<'c>(instruction: Value<'c>, inlined: &HashMap<Value<'c>, usize>) -> usize {
    match instruction.opcode() {
        Opcode::Call => match instruction.callee() {
            callee if let Some(&size) = inlined.get(&callee) => size,
            callee if callee.name().starts_with(maths::PREFIX) => MATHS_FUNCTION,
            callee => usize::from(!callee.name().starts_with("llvm.lifetime.")),
        },
        // Once its indices are constants, a local array is registers.
        Opcode::Load if is_local(instruction.operand(0)) => 0,
        Opcode::Store if is_local(instruction.operand(1)) => 0,
        Opcode::Phi | Opcode::ICmp | Opcode::GetElementPtr | Opcode::Alloca => 0,
        _ => usize::from(instruction.next().is_some()),
    }
}

fn is_local(pointer: Value) -> bool {
    gains::base(pointer).opcode() == Opcode::Alloca
}
