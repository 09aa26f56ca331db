//! Has a slice's `fold` go on while its index is below the length. `core` asks whether they differ, which bounds nothing.

use super::Loop;
use crate::analysis::comparisons::{Comparison, Sign};
use crate::analysis::flow::Flow;
use crate::llvm::{Builder, Module, Opcode, Value};

pub fn compare_by_order(module: &Module) {
    for flow in module.definitions().into_iter().map(Flow::new) {
        Loop::all_in(&flow).into_iter().for_each(|each| _ = rewrite(each, &flow));
    }
}

/// A loop with no other way out would overflow its counter if that started past the end.
fn rewrite<'c>(Loop { header, latch, .. }: Loop<'c>, flow: &Flow<'c>) -> Option<()> {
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
    let is_fixed = !end.is_constant() && !(end.is_instruction() && is_inside(end.block()));
    let may_stop = |it: Value| {
        it.is_call() && !(it.callee().is_function() && it.callee().has_attribute("willreturn"))
    };
    let goes_on = flow.blocks_of(header).all(|block| {
        (block == latch || block.successors().into_iter().all(is_inside))
            && !block.instructions().into_iter().any(may_stop)
    });
    (counts && is_fixed && goes_on && !latch.successors().into_iter().all(is_inside)).then(|| {
        let predicate = order.predicate(Sign::Unsigned);
        branch.set_operand(0, Builder::before(branch).compare(predicate, next, end));
    })
}
