//! Gives `fast_math`'s division and square root the instructions that flush subnormals.
//!
//! The back end's own choice keeps them, at three more instructions each.

use crate::llvm::{Builder, FastMath, Module, Opcode, Value};

pub fn flush_subnormals<'c>(module: &Module<'c>) {
    let float = module.context.float(32);
    let is_approximate = |value: &Value| value.ty().is_f32() && value.allows(FastMath::Approximate);
    let is_root = |value: Value| {
        value.is_call() && value.callee().name() == "llvm.sqrt.f32" && is_approximate(&value)
    };
    let apply = |builder: &Builder<'c>, name, operand| {
        builder.call(module.declare(name, float.function(&[float])), &[operand])
    };
    for division in module.definitions().into_iter().flat_map(Value::instructions) {
        if division.opcode() == Opcode::FDiv && is_approximate(&division) {
            let (builder, divisor) = (Builder::before(division), division.operand(1));
            let reciprocal = if is_root(divisor) {
                apply(&builder, "llvm.nvvm.rsqrt.approx.ftz.f", divisor.operand(0))
            } else {
                apply(&builder, "llvm.nvvm.rcp.approx.ftz.f", divisor)
            };
            division.replace(builder.product(division.operand(0), reciprocal));
        }
    }
    for root in module.calls_to("llvm.sqrt.f32").into_iter().filter(is_approximate) {
        root.replace(apply(&Builder::before(root), "llvm.nvvm.sqrt.approx.ftz.f", root.operand(0)));
    }
}
