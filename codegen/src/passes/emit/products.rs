//! Gives each product of floats one value: it fuses with all its uses, or with none.
//!
//! The back ends and `ptxas` fuse use by use, so `p - p.trunc()` could be negative. This runs after
//! the last pass that merges equal products.

use crate::llvm::{BasicValue, Builder, FastMathFlags, Module, Opcode, Value, made};
use crate::support::failure::Result;

pub fn round_once(module: &Module) -> Result<()> {
    for function in module.definitions() {
        let products =
            || function.instructions().into_iter().filter(|&it| may_fuse(it, Opcode::FMul));
        // Each lane has its own uses.
        if products().any(|product| product.ty().is_vector_type()) {
            module.run_on(function, "scalarizer<min-bits=32>,early-cse")?;
        }
        for product in products().collect::<Vec<_>>() {
            let sums = product.users();
            let fuses_with = |&sum: &Value| {
                is_sum(sum) && sum.operand(0) != sum.operand(1) && sum.block() == product.block()
            };
            if has_one_sum(product) {
                // Either choice is one value, and the back end knows which is faster.
            } else if sums.iter().all(fuses_with) && !product.ty().is_vector_type() {
                sums.into_iter().for_each(|sum| fuse(module, product, sum));
            } else {
                // LLVM's C interface cannot clear a flag.
                let (a, b) = (product.operand(0), product.operand(1));
                product.replace(Builder::before(product).binary(Opcode::FMul, a, b));
            }
        }
    }
    Ok(())
}

fn may_fuse(instruction: Value, opcode: Opcode) -> bool {
    instruction.opcode() == opcode && instruction.allows(FastMathFlags::AllowContract)
}

fn is_sum(instruction: Value) -> bool {
    may_fuse(instruction, Opcode::FAdd) || may_fuse(instruction, Opcode::FSub)
}

fn has_one_sum(term: Value) -> bool {
    match term.users()[..] {
        [user] => is_sum(user) || user.opcode() == Opcode::FNeg && has_one_sum(user),
        _ => false,
    }
}

fn fuse<'c>(module: &Module<'c>, product: Value<'c>, sum: Value<'c>) {
    let (builder, ty) = (Builder::before(sum), sum.ty());
    let is_first = sum.operand(0) == product;
    let (mut factor, mut addend) = (product.operand(0), sum.operand(is_first.into()));
    if sum.opcode() == Opcode::FSub {
        let subtracted = if is_first { &mut addend } else { &mut factor };
        *subtracted =
            made(builder.build_float_neg(subtracted.as_basic_value_enum().into_float_value(), ""));
    }
    let name = format!("llvm.fma.f{}", 8 * module.size_of(ty));
    let fma = module.declare(&name, ty.function(&[ty; 3]));
    sum.replace(builder.call(fma, &[factor, product.operand(1), addend]));
}
