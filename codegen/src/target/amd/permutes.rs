//! Keeps the copies of a sign from being lost where bytes are joined.
//!
//! LLVM 22 makes `(x >> 8) | (y << 24)` a permutation of bytes even if `x` is signed, and looks for
//! the upper bytes of `x >> 8` past the end of `x`: llvm/llvm-project#198708. Needless from LLVM 23.

use super::opaque;
use crate::analysis::origins::LOCAL;
use crate::llvm::{Module, Opcode, Value};

/// How far the back end follows a byte.
const DEPTH: usize = 6;

pub fn guard(module: &Module) {
    for user in module.instructions() {
        for index in 0..moved_operands(user) {
            if has_sign_bytes(user.operand(index), DEPTH) {
                opaque::hide_operand(module, user, index);
            }
        }
    }
}

/// Of how many operands, from the first, `instruction` can put the upper bytes beside other bytes.
fn moved_operands(instruction: Value) -> usize {
    match instruction.opcode() {
        Opcode::Or => 2,
        Opcode::Call if instruction.is_call_to("llvm.fsh") => 2,
        // The back end itself joins bytes that are stored side by side, or in a local array.
        Opcode::LShr => instruction.operand(1).is_constant().into(),
        Opcode::Store => (instruction.operand(1).ty().space() == LOCAL).into(),
        _ => 0,
    }
}

/// Whether `value` moves the bytes of what can become an arithmetic shift by whole bytes.
fn has_sign_bytes(value: Value, depth: usize) -> bool {
    let Some(bits) = value.ty().bits().filter(|_| value.is_instruction() && depth > 0) else {
        return false;
    };
    let source = || has_sign_bytes(value.operand(0), depth - 1);
    let constant = || value.operand(1).as_int();
    match value.opcode() {
        // A shift by all bits but one is no whole number of bytes, nor becomes one.
        Opcode::AShr => value.operand(1).is_constant() && constant() != Some(bits as usize - 1),
        Opcode::SDiv => constant().is_some_and(usize::is_power_of_two),
        Opcode::SExt => is_truncation(value.operand(0)) || source(),
        Opcode::And | Opcode::LShr | Opcode::Shl => value.operand(1).is_constant() && source(),
        Opcode::Freeze | Opcode::Trunc | Opcode::ZExt => source(),
        _ => value.is_call_to("llvm.bswap.") && source(),
    }
}

fn is_truncation(value: Value) -> bool {
    value.is_instruction() && value.opcode() == Opcode::Trunc
}
