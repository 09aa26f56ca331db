//! Moves the fields that no index can reach, such as a stack's `len`, to a variable of their own.

use std::collections::BTreeSet;
use std::ops::Range;

use super::accesses::{Access, Variable};
use crate::llvm::Builder;

pub fn split_off(variable: &Variable) -> bool {
    let is_scalar = |access: &Access| !access.instruction.is_call();
    let is_within = |access: &Access| {
        variable.accesses.iter().filter(|it| it.instruction == access.instruction).count() > 1
    };
    let (mut movable, staying): (Vec<_>, Vec<_>) = variable
        .accesses
        .iter()
        .partition(|it| it.fixed().is_some() && (it.writes || is_scalar(it) || !is_within(it)));
    // What fills or copies many fields at once is done to both variables.
    let blocks = movable.extract_if(.., |it| !is_scalar(it));
    let (fills, copies): (Vec<&Access>, Vec<_>) = blocks.partition(|it| it.writes);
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
    let range = |access: &Access| access.fixed().expect("it was chosen for that");
    for &access in movable.iter().chain(&fills) {
        let (builder, own) = (Builder::before(access.instruction), access.instruction);
        let pointer = builder.past(new, range(access).start);
        let moved = if is_scalar(access) { own } else { builder.add_copy(own, &[]) };
        moved.set_operand(access.operand, pointer);
    }
    let fields = BTreeSet::from_iter(movable.iter().map(|it| (range(it).start, range(it).end)));
    for copy in copies {
        let (builder, whole) = (Builder::after(copy.instruction, old.function()), range(copy));
        for &(start, end) in &fields {
            let (start, end) = (start.max(whole.start), end.min(whole.end));
            if start < end {
                let value =
                    builder.load(context.int(8 * (end - start)), builder.past(new, start), 1);
                builder.store(
                    value,
                    builder.past(copy.instruction.operand(0), start - whole.start),
                    1,
                );
            }
        }
    }
    true
}
