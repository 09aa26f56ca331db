//! Estimates the count of a loop that LLVM has not yet put into its canonical form.

use crate::kernel::FAULT;
use crate::llvm::{Block, Opcode, Value};

/// The turns of the loop with these `blocks`, if a counter and a constant decide them.
pub fn estimate<'c>(header: Block<'c>, blocks: &[Block<'c>]) -> Option<usize> {
    let is_inside = |value: &Value<'c>| value.is_instruction() && blocks.contains(&value.block());

    let counters = header.phis().into_iter();
    let counts = counters.filter_map(|counter| {
        let start = counter.operands().find(|it| !is_inside(it))?;
        let next = counter.operands().find(is_inside)?;
        let tests = [counter, next].into_iter().flat_map(Value::users).filter(|user| {
            user.opcode() == Opcode::ICmp && is_inside(user) && leaves(user.block(), blocks)
        });
        let ends = tests.filter_map(|test| test.operands().find(|it| !is_inside(it)));
        ends.filter_map(|end| Some(turns(distance(start, end)?, next))).min()
    });
    counts.min()
}

/// Whether `block` has a way out of the loop with these `blocks` that is no fault.
pub fn leaves<'c>(block: Block<'c>, blocks: &[Block<'c>]) -> bool {
    let faults = |block: Block| block.instructions().iter().any(|it| it.is_call_to(FAULT));
    block.successors().into_iter().any(|to| !blocks.contains(&to) && !faults(to))
}

/// From one number to another, or from one pointer to another into the same array.
fn distance<'c>(start: Value<'c>, end: Value<'c>) -> Option<usize> {
    if start.ty().is_pointer_type() {
        let place = |it: Value<'c>| {
            if it.is_instruction() { it.base_and_offset() } else { (it, 0) }
        };
        let ((array, from), (same, to)) = (place(start), place(end));
        return (array == same).then(|| from.abs_diff(to));
    }
    Some(signed(start)?.abs_diff(signed(end)?))
}

fn signed(number: Value) -> Option<isize> {
    let (value, unused) = (number.as_int()?, usize::BITS as usize - number.ty().bits()? as usize);
    Some(((value << unused) as isize) >> unused)
}

/// How often a counter must become `next` to cover `distance`.
fn turns(distance: usize, next: Value) -> usize {
    match next.opcode() {
        Opcode::Add | Opcode::GetElementPtr => {
            distance / signed(next.operand(1)).map_or(1, |step| step.unsigned_abs().max(1))
        }
        Opcode::Shl | Opcode::LShr | Opcode::AShr | Opcode::Mul | Opcode::UDiv => {
            distance.max(1).ilog2() as usize + 1
        }
        // An iterator's `next` that has not been simplified yet: the step, or else the old value.
        Opcode::Phi | Opcode::Select => {
            let is_step = |it: &Value| {
                it.is_instruction() && matches!(it.opcode(), Opcode::Add | Opcode::GetElementPtr)
            };
            next.operands().find(is_step).map_or(distance, |step| turns(distance, step))
        }
        _ => distance,
    }
}
