//! Simplifies what a loop carries to its next turn, by what shows that there is one.
//!
//! `start..=end` adds `i < end` to `i`, so as not to overflow, and LLVM cannot count such a loop.
//! Whenever it goes on, that is 1.

use super::Loop;
use crate::analysis::dominance::{Dominators, conditions_on_edge, implied};
use crate::analysis::flow::Flow;
use crate::llvm::{Builder, Module, Opcode, Value};
use crate::transforms::checks::{can_run_early, early_copy};

/// How many instructions a condition is followed through.
const DEPTH: usize = 3;

/// LLVM moves a loop's first test to its end only if it has none there, as a last `break` would be.
pub fn prepare_rotation<'c>(module: &Module<'c>) {
    for function in module.definitions() {
        for each @ Loop { entry, header, latch } in Loop::all_in(&Flow::new(function)) {
            let is_flag = |it: Value<'c>| {
                let it = if it.opcode() == Opcode::Trunc { it.operand(0) } else { it };
                each.phis().any(|phi| phi == it)
            };
            let tests = header.terminator().condition().into_iter();
            let mut parts =
                tests.flat_map(|test| [true, false].map(|it| implied(test, it))).flatten();
            if latch == header || latch.successors().len() == 1 || !parts.any(|it| is_flag(it.0)) {
                continue;
            }
            let last = function.add_block();
            Builder::at_end(last).jump(header);
            for phi in Vec::from_iter(each.phis()) {
                let way = |(value, from)| (value, if from == entry { entry } else { last });
                let ways = Vec::from_iter(phi.incoming().into_iter().map(way));
                phi.replace(Builder::before(phi).phi(phi.ty(), &ways));
            }
            latch.redirect(header, last);
        }
    }
}

pub fn step_always(module: &Module) {
    for function in module.definitions() {
        let flow = Flow::new(function);
        let dominators = Dominators::new(&flow);
        for each @ Loop { header, latch, .. } in Loop::all_in(&flow) {
            let (branch, own) = (latch.terminator(), conditions_on_edge(latch, header));
            let (builder, known) = (Builder::before(branch), dominators.conditions(latch));
            let known = [&known[..], &own].concat();
            for phi in each.phis() {
                for (place, (value, from)) in phi.incoming().into_iter().enumerate() {
                    if from == latch {
                        phi.set_operand(place, given(&builder, value, &known, DEPTH));
                    }
                }
            }
            // The second half of `a && b` matters only if the first holds.
            if let Some(&(condition, truth)) = own.first()
                && let Some([a, b]) = condition.parts_that_are(truth)
                && let simpler = given(&builder, b, &implied(a, truth), DEPTH)
                && simpler != b
            {
                let [yes, no] = if truth { [simpler, a] } else { [a, simpler] };
                branch.set_operand(0, builder.select(a, yes, no));
            }
        }
    }
}

/// `value`, or a copy of it in which the `known` conditions are constants.
fn given<'c>(
    builder: &Builder<'c>,
    value: Value<'c>,
    known: &[(Value<'c>, bool)],
    depth: usize,
) -> Value<'c> {
    if let Some(&(_, truth)) = known.iter().find(|(condition, _)| *condition == value) {
        return value.ty().constant(truth.into());
    }
    // A second `freeze` could choose another value.
    let is_copyable = || can_run_early(value) && value.opcode() != Opcode::Freeze;
    if depth == 0 || !value.is_instruction() || !is_copyable() {
        return value;
    }
    let operands = Vec::from_iter(value.operands().map(|it| given(builder, it, known, depth - 1)));
    if value.operands().eq(operands.clone()) {
        value
    } else {
        early_copy(builder, value, &operands)
    }
}
