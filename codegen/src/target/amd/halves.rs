//! Keeps a product apart from its conversion to `f16`.
//!
//! The back end does both as `a * b + 0.0`, which loses the sign of a zero: llvm/llvm-project#214544.
//! Needless from LLVM 24.

use super::opaque;
use crate::llvm::{Module, Opcode, Value};

pub fn guard(module: &Module) {
    for instruction in module.instructions() {
        let converts = instruction.opcode() == Opcode::FPTrunc
            && instruction.operand(0).ty().is_float(32)
            && instruction.ty().to_string() == "half";
        if converts && may_become_product(instruction.operand(0)) {
            opaque::hide_operand(module, instruction, 0);
        }
    }
}

/// Negations, selects and many intrinsics do.
fn may_become_product(float: Value) -> bool {
    float.is_instruction()
        && match float.opcode() {
            Opcode::FAdd | Opcode::FSub | Opcode::Load => false,
            Opcode::Call => !float.callee().name().starts_with("llvm.fma."),
            _ => true,
        }
}
