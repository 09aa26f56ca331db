//! Has `if x < 2.5 || x > 2.5 { y } else { 2.5 }` give 2.5 for a NaN.
//!
//! The back end takes a float that is neither below a constant nor above it to be that constant, and
//! chooses `x` in its place: llvm/llvm-project#213029. Needless from LLVM 24.

use inkwell::values::FloatValue;

use super::opaque;
use crate::llvm::{BasicValue, FloatPredicate, Module, Opcode, Value};

pub fn guard(module: &Module) {
    for instruction in module.instructions().into_iter().filter(|it| it.opcode() == Opcode::FCmp) {
        // Each is the other's opposite, and the back end inverts a condition as it likes.
        let predicate = instruction.as_instruction().get_fcmp_predicate();
        if matches!(predicate, Some(FloatPredicate::ONE | FloatPredicate::UEQ)) {
            for index in (0..2).filter(|&index| may_be_replaced(instruction.operand(index))) {
                opaque::hide_operand(module, instruction, index);
            }
        }
    }
}

/// It leaves zeros and infinities alone, and so `is_finite`.
fn may_be_replaced(float: Value) -> bool {
    let scalar = || FloatValue::try_from(float.as_basic_value_enum()).ok()?.get_constant();
    float.is_constant() && scalar().is_none_or(|(number, _)| number.is_normal())
}
