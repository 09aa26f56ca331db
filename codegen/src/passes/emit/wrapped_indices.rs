//! Hides from the back ends a narrow index that may wrap before it is widened.
//!
//! They move an index's constant into the address, and take `(x + 100) as i8 as isize` for
//! `x as i8 as isize + 100`, which reads 256 elements away. A `freeze` stops that at no cost.
//!
//! LLVM 23 mends this for a plain sum: llvm/llvm-project#183402. No release yet mends it for a
//! truncated one: #221381 and #225195.

use std::collections::HashSet;

use crate::llvm::Opcode::{Add, GetElementPtr, SExt, Sub, Trunc, ZExt};
use crate::llvm::{Builder, Module, Value};

pub fn hide(module: &Module) {
    for address in module.instructions().into_iter().filter(|it| it.opcode() == GetElementPtr) {
        for term in terms(address.operands().skip(1), |it| is_sum(it) || it.opcode() == Trunc) {
            if is_extension(term) && is_split_wrongly(term, address) {
                term.set_operand(0, Builder::before(term).freeze(term.operand(0)));
            }
        }
    }
}

fn is_split_wrongly(extension: Value, address: Value) -> bool {
    let parts = terms([extension], |it| is_sum(it) || is_extension(it));
    let subtracts = parts.iter().any(|it| it.opcode() == Sub);
    parts.into_iter().any(|part| match part.opcode() {
        // The sum's promise not to overflow is about another width, or another sign.
        Trunc => casts_a_sum(part),
        SExt if extension.opcode() == ZExt => casts_a_sum(part),
        // LLVM takes an index that is in bounds to be positive, and so not to have overflowed.
        SExt if may_overflow_upwards(part.operand(0)) => {
            address.is_in_bounds() && !address.indexing().1
        }
        // It negates the constant before it widens it.
        _ => subtracts && is_sum(part) && part.operands().any(is_most_negative),
    })
}

/// The instructions among `roots`, and among the operands of each that `is_open`.
fn terms<'c>(
    roots: impl IntoIterator<Item = Value<'c>>,
    is_open: impl Fn(Value) -> bool,
) -> Vec<Value<'c>> {
    let (mut pending, mut seen, mut found) = (Vec::from_iter(roots), HashSet::new(), Vec::new());
    while let Some(value) = pending.pop() {
        if value.is_instruction() && seen.insert(value) {
            found.push(value);
            pending.extend(value.operands().filter(|_| is_open(value)));
        }
    }
    found
}

fn is_sum(value: Value) -> bool {
    matches!(value.opcode(), Add | Sub) || value.is_disjoint_or()
}

fn may_overflow_upwards(value: Value) -> bool {
    let is_step = |operand: Value| operand.as_signed().is_some_and(|step| step >= 0);
    value.opcode() == Add
        && value.as_instruction().get_no_signed_wrap_flag() == Ok(false)
        && value.operands().any(is_step)
}

fn is_extension(value: Value) -> bool {
    matches!(value.opcode(), SExt | ZExt)
}

fn casts_a_sum(cast: Value) -> bool {
    let source = cast.operand(0);
    is_sum(source) || (is_extension(source) || source.opcode() == Trunc) && casts_a_sum(source)
}

fn is_most_negative(value: Value) -> bool {
    value.as_int().zip(value.ty().bits()).is_some_and(|(number, bits)| number == 1 << (bits - 1))
}
