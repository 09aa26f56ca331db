//! Adds a condition to a count with one predicated instruction, where `ptxas` would take three.

use super::opaque;
use crate::llvm::{Builder, Module, Opcode, Value};

pub fn predicate(module: &Module) {
    for sum in module.instructions().into_iter().filter(|it| it.ty().bits() == Some(32)) {
        if let Some((count, condition, step)) = parts(sum) {
            let text = format!("mov.b32 $0, $1; @$2 add.s32 $0, $0, {step};");
            sum.replace(opaque::compute(
                &Builder::before(sum),
                &text,
                sum.ty(),
                &[count, condition],
            ));
        }
    }
}

fn parts(sum: Value) -> Option<(Value, Value, i64)> {
    let step = |term: Value| match term.opcode() {
        Opcode::ZExt if term.operand(0).ty().bits() == Some(1) => Some(1),
        Opcode::SExt if term.operand(0).ty().bits() == Some(1) => Some(-1),
        _ => None,
    };
    let (sides, sign) = match sum.opcode() {
        Opcode::Add => (0..2, 1),
        Opcode::Sub => (1..2, -1),
        _ => return None,
    };
    sides.rev().find_map(|side| {
        let (count, term) = (sum.operand(1 - side), sum.operand(side));
        let step = step(term).filter(|_| !count.is_constant() && term.is_instruction())?;
        Some((count, term.operand(0), sign * step))
    })
}
