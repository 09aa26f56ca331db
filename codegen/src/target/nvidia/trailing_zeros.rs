//! Counts trailing zeros without the test for zero that the back end adds, which doubles the instructions.

use crate::llvm::{Builder, Module, Opcode};

pub fn shorten(module: &Module) {
    let word = module.context.int(32);
    for count in module.calls_to("llvm.cttz.i32") {
        let (builder, bits) = (Builder::before(count), count.operand(0));
        let below = builder.binary(Opcode::Add, bits, word.constant(usize::MAX));
        let clear = builder.binary(Opcode::Xor, bits, word.constant(usize::MAX));
        let ones = module.declare("llvm.ctpop.i32", word.function(&[word]));
        count.replace(builder.call(ones, &[builder.binary(Opcode::And, below, clear)]));
    }
}
