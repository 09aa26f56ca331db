//! Has a warp wait for its `wgmma`s before one of its lanes faults.
//!
//! `ptxas` has each product wait at once if a thread can end while one is in flight. Only a whole warp can wait,
//! so the lanes vote on the check. One that only some lanes may come to is left, and costs that overlap.

use std::collections::HashSet;

use crate::analysis::dominance::Dominators;
use crate::analysis::flow::Flow;
use crate::kernel;
use crate::llvm::{Block, Builder, Module, Opcode, Value, made};

const WAIT: &str = "wgmma.wait_group.sync.aligned 0;";

pub fn await_before_faults(module: &Module) {
    for function in module.definitions() {
        let mut branches = in_flight(function);
        if branches.is_empty() {
            continue;
        }
        let flow = Flow::new(function);
        let (dominators, doomed) = (Dominators::new(&flow), doomed(&flow, kernel::fault(module)));
        branches.retain(|branch| {
            let (block, ways) = (branch.block(), branch.block().successors());
            branch.condition().is_some()
                && doomed.contains(&ways[0]) != doomed.contains(&ways[1])
                && dominators.upwards(block).any(|from| all_go_on([from, block], &flow, &doomed))
        });
        for branch in branches {
            vote(module, branch, doomed.contains(&branch.block().successors()[0]));
        }
    }
}

fn vote<'c>(module: &Module<'c>, branch: Value<'c>, fails_when: bool) {
    let (context, tail) = (module.context, branch.block());
    let (next, head) = (tail.successors()[usize::from(fails_when)], branch.split_before());
    head.terminator().erase();
    let (builder, condition) =
        (Builder::at_end(head), branch.condition().expect("it has two ways"));
    let fails =
        if fails_when { condition } else { made(builder.build_not(condition.as_integer(), "")) };
    let (word, drain) = (context.int(32), tail.add_before());
    let any = module.declare("llvm.nvvm.vote.any.sync", fails.ty().function(&[word, fails.ty()]));
    let in_any_lane = match is_agreed(condition) {
        true => fails,
        false => builder.call(any, &[word.constant(u32::MAX as usize), fails]),
    };
    builder.branch(in_any_lane, drain, next);
    for phi in next.instructions().into_iter().filter(|it| it.opcode() == Opcode::Phi) {
        phi.add_incoming(phi.on_edge(tail, next).expect("it is a phi"), head);
    }
    let builder = Builder::at_end(drain);
    builder.assembly(WAIT, "", context.void().function(&[]), &[]);
    builder.jump(tail);
}

/// Whether `condition` compares the votes of a barrier with a constant.
fn is_agreed(condition: Value) -> bool {
    condition.opcode() == Opcode::ICmp
        && has_assembly(condition.operand(0), "barrier.red")
        && condition.operand(1).as_int().is_some()
}

fn has_assembly(instruction: Value, text: &str) -> bool {
    instruction.is_call() && instruction.callee().assembly().is_some_and(|it| it.contains(text))
}

/// The branches that can come between a product and a wait for all.
fn in_flight(function: Value) -> Vec<Value> {
    let mut pending = function.calls();
    pending.retain(|&it| has_assembly(it, "wgmma.mma_async"));
    let (mut seen, mut found) = (HashSet::new(), Vec::new());
    while let Some(at) = pending.pop() {
        if !seen.insert(at) || has_assembly(at, WAIT) {
            continue;
        }
        pending.extend(at.next());
        if at.next().is_none() {
            found.push(at);
            pending.extend(at.block().successors().into_iter().map(|it| it.instructions()[0]));
        }
    }
    found
}

/// The blocks from which every way faults.
fn doomed<'c>(flow: &Flow<'c>, fault: Value<'c>) -> HashSet<Block<'c>> {
    let mut doomed = HashSet::new();
    for &block in flow.order.iter().rev() {
        let (ways, faults) = (block.successors(), |it: Value| it.is_call() && it.callee() == fault);
        if block.instructions().into_iter().any(faults)
            || !ways.is_empty() && ways.iter().all(|it| doomed.contains(it))
        {
            doomed.insert(block);
        }
    }
    doomed
}

/// Whether a whole warp is in the block `from`, and each lane that does not fault then comes to `to` once.
fn all_go_on<'c>([from, to]: [Block<'c>; 2], flow: &Flow<'c>, doomed: &HashSet<Block<'c>>) -> bool {
    let takes_warp = |it: Value| {
        ["wgmma.", "barrier.red"].iter().any(|text| has_assembly(it, text))
            || ["llvm.nvvm.vote.", "llvm.nvvm.shfl."].iter().any(|name| it.is_call_to(name))
                && it.operand(0).as_int() == Some(u32::MAX as usize)
    };
    if flow.headers(from) != flow.headers(to) || !from.instructions().into_iter().any(takes_warp) {
        return false;
    }
    let (mut pending, mut seen) = (vec![from], HashSet::new());
    while let Some(block) = pending.pop() {
        if block != to && !doomed.contains(&block) && seen.insert(block) {
            let ways = block.successors();
            if ways.is_empty() || ways.contains(&from) {
                return false;
            }
            pending.extend(ways);
        }
    }
    true
}
