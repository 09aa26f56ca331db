//! Gives floating-point operations the liberties that the kernel's options allow.
//!
//! Runs before inlining, while it is still known whose code an operation is.

use kernite_abi::Options;

use crate::llvm::{Builder, FastMathFlags, Module, Opcode, Value};
use crate::support::names;

/// The parts of the standard library that stand for the user's own operators.
const OPERATORS: [&str; 3] =
    ["core::ops::arith::", "core::iter::traits::accum::", "core::core_arch::"];

pub fn relax(module: &Module, options: &Options) {
    if options.exact {
        return;
    }
    for function in module.definitions() {
        let path = names::path(&function.name());
        // Its algorithms recover rounding errors, which fusing would change.
        if names::is_in(&path, &["libm"]) {
            continue;
        }
        // The other functions there promise their results.
        let may_fuse =
            !names::is_in(&path, names::STANDARD) || OPERATORS.iter().any(|it| path.contains(it));
        for instruction in function.instructions() {
            match instruction.opcode() {
                Opcode::FAdd | Opcode::FSub | Opcode::FMul if may_fuse => {
                    instruction.allow(FastMathFlags::AllowContract)
                }
                Opcode::Call if may_fuse && is_square(instruction) => {
                    let (builder, side) = (Builder::before(instruction), instruction.operand(0));
                    let square = builder.binary(Opcode::FMul, side, side);
                    square.allow(FastMathFlags::AllowContract);
                    instruction.replace(square);
                }
                Opcode::FDiv if options.fast_math && instruction.ty().scalar().is_float(32) => {
                    instruction.allow(FastMathFlags::ApproxFunc | FastMathFlags::AllowReciprocal);
                }
                // LLVM makes a product of a division by a power of two, with the same liberties.
                Opcode::FDiv if may_fuse && instruction.operand(1).is_constant() => {
                    instruction.allow(FastMathFlags::AllowContract)
                }
                _ => {}
            }
        }
    }
    if options.fast_math {
        module.calls_to("llvm.sqrt.f32").into_iter().for_each(|call| {
            call.allow(FastMathFlags::ApproxFunc | FastMathFlags::AllowReciprocal)
        });
    }
}

/// Whether `call` is `x.powi(2)`, which is a way to write `x * x`.
fn is_square(call: Value) -> bool {
    let path = names::path(&call.callee().name());
    matches!(call.arguments()[..], [x, power] if x.ty().is_float_type() && power.as_int() == Some(2))
        && names::is_in(&path, names::STANDARD)
        && path.ends_with("::powi")
}

/// Lets only the first product of `a * b + c * d` fuse.
///
/// LLVM orders the two anew in each copy of a function, which could then give two results for one input.
pub fn choose_products(module: &Module) {
    let may_fuse = |it: Value, opcodes: &[Opcode]| {
        opcodes.contains(&it.opcode()) && it.allows(FastMathFlags::AllowContract)
    };
    let is_own_product = |it: Value| may_fuse(it, &[Opcode::FMul]) && it.users().len() == 1;
    let mut sums = module.instructions();
    sums.retain(|&sum| {
        may_fuse(sum, &[Opcode::FAdd, Opcode::FSub]) && sum.operands().all(is_own_product)
    });
    for second in sums.into_iter().map(|sum| sum.operand(1)) {
        // LLVM's C interface cannot clear a flag.
        let [a, b] = [0, 1].map(|side| second.operand(side));
        second.replace(Builder::before(second).binary(Opcode::FMul, a, b));
    }
}
