//! Counts the leading zeros of a narrow integer at the top of a 32-bit word.
//!
//! The back end makes `if x == 0 { !0 } else { x.leading_zeros() }` one instruction, which for a `u8`
//! or a `u16` also counts the zeros that extend it. No release has a fix yet.

use crate::analysis::comparisons::Sign;
use crate::llvm::{Builder, Module, Opcode};

pub fn widen(module: &Module) {
    let (word, flag) = (module.context.int(32), module.context.int(1));
    for bits in 2..32 {
        for call in module.calls_to(&format!("llvm.ctlz.i{bits}")) {
            let (builder, spare) = (Builder::before(call), 32 - bits);
            let wide = builder.resize(call.operand(0), word, Sign::Unsigned);
            let raised = builder.binary(Opcode::Shl, wide, word.constant(spare));
            let ended = builder.binary(Opcode::Or, raised, word.constant(1 << (spare - 1)));
            let count = module.declare("llvm.ctlz.i32", word.function(&[word, flag]));
            let count = builder.call(count, &[ended, flag.constant(1)]);
            call.replace(builder.cast(Opcode::Trunc, count, call.ty()));
        }
    }
}
