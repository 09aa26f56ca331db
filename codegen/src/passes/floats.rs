//! Gives floating-point operations the liberties that the kernel's options allow.
//!
//! Runs before inlining, while it is still known whose code an operation is.

use kernite_abi::Options;

use crate::llvm::{FastMath, Module, Opcode};
use crate::names;

pub fn relax(module: &Module, options: &Options) {
    if options.exact {
        return;
    }
    for function in module.definitions() {
        // Its algorithms recover rounding errors, which fusing would change.
        if names::is_in(&names::path(&function.name()), &["libm"]) {
            continue;
        }
        for instruction in function.instructions() {
            match instruction.opcode() {
                Opcode::FAdd | Opcode::FSub | Opcode::FMul => instruction.allow(FastMath::Contract),
                Opcode::FDiv if options.fast_math && instruction.ty().scalar().is_f32() => {
                    instruction.allow(FastMath::Approximate);
                }
                _ => {}
            }
        }
    }
    if options.fast_math {
        module
            .calls_to("llvm.sqrt.f32")
            .into_iter()
            .for_each(|call| call.allow(FastMath::Approximate));
    }
}
