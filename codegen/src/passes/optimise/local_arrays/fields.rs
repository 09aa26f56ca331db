//! Moves the fields that no index can reach, such as a stack's `len`, to a variable of their own.

use std::ops::Range;

use super::accesses::{Access, Variable};
use crate::llvm::Builder;

pub fn split_off(variable: &Variable) -> bool {
    let is_scalar = |access: &Access| !access.instruction.is_call();
    let (mut movable, staying): (Vec<_>, Vec<_>) = variable
        .accesses
        .iter()
        .partition(|it| it.fixed().is_some() && (it.writes || is_scalar(it)));
    // What fills or copies in many fields at once is done to both variables.
    let fills = Vec::from_iter(movable.extract_if(.., |it| !is_scalar(it)));
    if movable.is_empty() {
        return false;
    }
    let mut taken = Vec::from_iter(staying.into_iter().map(|it| variable.extent(it)));
    while let Some(range) = taken.pop() {
        let overlaps = |own: Range<usize>| own.start < range.end && range.start < own.end;
        let stuck = movable.extract_if(.., |it| it.fixed().is_some_and(overlaps));
        taken.extend(stuck.flat_map(Access::fixed));
    }
    if movable.is_empty() {
        return false;
    }

    let (context, old) = (variable.module.context, variable.alloca);
    let new = Builder::before(old).alloca(context.bytes(variable.size), old.align());
    for &access in movable.iter().chain(&fills) {
        let (builder, own) = (Builder::before(access.instruction), access.instruction);
        let start = context.int(64).constant(access.fixed().expect("it was chosen for that").start);
        let pointer = builder.offset(context.int(8), new, start);
        let moved = if is_scalar(access) { own } else { builder.add_copy(own, &[]) };
        moved.set_operand(access.operand, pointer);
    }
    true
}
