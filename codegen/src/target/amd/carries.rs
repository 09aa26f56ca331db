//! Keeps an overflow flag from counting the carry of an earlier, wrapping addition.
//!
//! LLVM 22 folds `(x + y) + 0 + carry`, in 32 bits, into one addition even where its own carry is
//! used, and a subtraction likewise: llvm/llvm-project#204362. That word is either a `u32` to
//! which a flag is added, or an upper one of a wider number. Needless from LLVM 23.

use super::opaque;
use crate::analysis::comparisons::{Comparison, Sign};
use crate::llvm::{Module, Opcode, Value};

/// The intrinsics that the back end computes from a carry.
const CARRYING: [&str; 4] =
    ["llvm.uadd.with.overflow.", "llvm.usub.with.overflow.", "llvm.uadd.sat.", "llvm.usub.sat."];

pub fn guard(module: &Module) {
    let instructions = module.instructions().into_iter();
    let exposed: Vec<_> = instructions.filter_map(|it| Some((it, exposed_operand(it)?))).collect();
    for (instruction, index) in exposed {
        opaque::hide_operand(module, instruction, index);
    }
}

/// The operand to hide, if `instruction` can become such an addition.
fn exposed_operand(instruction: Value) -> Option<usize> {
    let is_carrying = instruction.is_call()
        && CARRYING.iter().any(|name| instruction.callee().name().starts_with(name));
    if !is_carrying && !is_unsigned_order(instruction) {
        return None;
    }
    let sum = (0..2).find(|&side| tests_sum(instruction, side));
    match instruction.operand(0).ty().bits()? {
        ..32 => None,
        32 => {
            // `!x < y` is the carry of a sum that is not needed.
            let has_not = instruction.operands().any(|it| is(it, &[Opcode::Xor]));
            let source = sum.map(|side| instruction.operand(side));
            let source = source.or((is_carrying || has_not).then_some(instruction))?;
            let word = (0..2).find(|&side| is_flag(source.operand(1 - side)))?;
            // An addition that keeps its own carry is not folded, so chains of limbs stay fast.
            (!has_own_carry(source.operand(word))).then_some(sum.unwrap_or(word))
        }
        _ => sum.or(is_carrying.then_some(0)),
    }
}

fn is_unsigned_order(instruction: Value) -> bool {
    let is_order = |it| !matches!(it, Comparison::Equal | Comparison::Unequal);
    instruction.comparison().is_some_and(|(it, sign)| is_order(it) && sign == Sign::Unsigned)
}

/// Whether `test` compares a sum or a difference, on `side`, with one of its terms.
fn tests_sum(test: Value, side: usize) -> bool {
    is_unsigned_order(test)
        && is(test.operand(side), &[Opcode::Add, Opcode::Sub])
        && test.operand(side).operands().any(|term| term == test.operand(1 - side))
}

fn has_own_carry(word: Value) -> bool {
    let reads_carry = |test: Value| {
        test.block() == word.block()
            && test.comparison() == Some((Comparison::Less, Sign::Unsigned))
            && test.operand(0) == word
            && tests_sum(test, 0)
    };
    is(word, &[Opcode::Add]) && word.users().into_iter().any(reads_carry)
}

/// Whether `value` is a `bool` as a number, or the inverse of that.
fn is_flag(value: Value) -> bool {
    is(value, &[Opcode::ZExt]) && value.operand(0).ty().bits() == Some(1)
        || is(value, &[Opcode::Xor]) && is_flag(value.operand(0))
}

fn is(value: Value, opcodes: &[Opcode]) -> bool {
    value.is_instruction() && opcodes.contains(&value.opcode())
}
