//! Has a slice's `fold` go on while its index is below the length. `core` asks whether they differ, which bounds nothing.

use super::Loop;
use crate::analysis::comparisons::{Comparison, Sign};
use crate::analysis::dominance::{Dominators, conditions_on_edge};
use crate::analysis::flow::Flow;
use crate::analysis::ranges::is_positive;
use crate::llvm::{Builder, Module, Opcode, Value};

pub fn compare_by_order(module: &Module) {
    for flow in module.definitions().into_iter().map(Flow::new) {
        let dominators = Dominators::new(&flow);
        Loop::all_in(&flow).into_iter().for_each(|each| _ = rewrite(each, &flow, &dominators));
    }
}

fn rewrite<'c>(each: Loop<'c>, flow: &Flow<'c>, dominators: &Dominators<'c>) -> Option<()> {
    let Loop { entry, header, latch } = each;
    let is_inside = |block| flow.headers(block).contains(&header);
    let (branch, is_first_back) = (latch.terminator(), latch.successors()[0] == header);
    let test = branch.condition()?;
    let order = match (test.comparison()?.0, is_first_back) {
        (Comparison::Unequal, true) => Comparison::Less,
        (Comparison::Equal, false) => Comparison::AtLeast,
        _ => return None,
    };
    let (next, end) = (test.operand(0), test.operand(1));
    let counts = next.opcode() == Opcode::Add
        && next.ty().bits() == Some(64)
        && next.cannot_wrap()
        && next.operand(1).as_int() == Some(1)
        && next.operand(0).is_instruction()
        && next.operand(0).block() == header
        && next.operand(0).on_edge(latch, header) == Some(next);
    let varies = end.is_instruction() && is_inside(end.block());
    let is_fixed = !end.is_constant() && !varies;
    let may_stop = |it: Value| {
        it.is_call() && !(it.callee().is_function() && it.callee().has_attribute("willreturn"))
    };
    // A loop with no other way out would overflow its counter if that started past the end.
    let goes_on = flow.blocks_of(header).all(|block| {
        (block == latch || block.successors().into_iter().all(is_inside))
            && !block.instructions().into_iter().any(may_stop)
    });
    let known = [dominators.conditions(entry), conditions_on_edge(entry, header)].concat();
    let starts_below = || {
        next.operand(0).on_edge(entry, header).is_some_and(Value::is_null)
            && is_positive(end, &known)
    };
    (counts
        && is_fixed
        && (goes_on || starts_below())
        && !latch.successors().into_iter().all(is_inside))
    .then(|| {
        let predicate = order.predicate(Sign::Unsigned);
        branch.set_operand(0, Builder::before(branch).compare(predicate, next, end));
    })
}
