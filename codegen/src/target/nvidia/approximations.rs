//! Gives `fast_math`'s division and square root the instructions that flush subnormals.
//!
//! The back end's own choice keeps them, at three more instructions each.

use crate::llvm::{Builder, FastMathFlags, Module, Opcode, Type, Value};

pub fn flush_subnormals<'c>(module: &Module<'c>) {
    let float = Type::new(module.context.f32_type());
    let is_approximate = |value: &Value| {
        value.ty().is_float(32)
            && value.allows(FastMathFlags::ApproxFunc | FastMathFlags::AllowReciprocal)
    };
    let is_root = |value: Value| {
        value.is_call() && value.callee().name() == "llvm.sqrt.f32" && is_approximate(&value)
    };
    let apply = |builder: &Builder<'c>, name, operand| {
        builder.call(module.declare(name, float.function(&[float])), &[operand])
    };
    for division in module.instructions() {
        if division.opcode() == Opcode::FDiv && is_approximate(&division) {
            let (builder, divisor) = (Builder::before(division), division.operand(1));
            let reciprocal = if is_root(divisor) {
                apply(&builder, "llvm.nvvm.rsqrt.approx.ftz.f", divisor.operand(0))
            } else {
                apply(&builder, "llvm.nvvm.rcp.approx.ftz.f", divisor)
            };
            let product = builder.binary(Opcode::FMul, division.operand(0), reciprocal);
            product.allow(FastMathFlags::AllowContract);
            division.replace(product);
        }
    }
    for root in module.calls_to("llvm.sqrt.f32").into_iter().filter(is_approximate) {
        root.replace(apply(&Builder::before(root), "llvm.nvvm.sqrt.approx.ftz.f", root.operand(0)));
    }
}
