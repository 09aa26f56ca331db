//! Keeps the sign of `i64::from(x << 31)`, and of `i32::from(x << 15)` for an `i16`.
//!
//! Where the shift cannot overflow, LLVM 22 makes the pair a widening multiplication by `1 << 31`,
//! which is negative, so -1 gives +2³¹: llvm/llvm-project#200924. LLVM 23 makes this needless.

use crate::llvm::{Module, Opcode, Value};

pub fn allow_signed_wrap(module: &Module) {
    for shift in module.instructions() {
        if shift.opcode() == Opcode::Shl && may_reach_sign(shift) {
            shift.as_instruction().set_no_signed_wrap_flag(false).expect("a shift has that flag");
        }
    }
}

/// The back end may yet find a variable amount to be constant, and it splits vectors.
fn may_reach_sign(shift: Value) -> bool {
    match shift.ty().scalar().bits() {
        Some(bits @ ..=32) => shift.operand(1).as_int().is_none_or(|by| by + 1 >= bits as usize),
        _ => false,
    }
}
