//! Works out the key of `total_cmp` in two instructions, where LLVM's form of it takes three.

use crate::llvm::{Builder, Module, Opcode};

pub fn shorten(module: &Module) {
    for mask in module.instructions().into_iter().filter(|it| it.opcode() == Opcode::LShr) {
        let (signs, ty) = (mask.operand(0), mask.ty());
        if let Some(bits @ (32 | 64)) = ty.bits()
            && mask.operand(1).as_int() == Some(1)
            && signs.opcode() == Opcode::AShr
            && signs.operand(1).as_int() == Some(bits as usize - 1)
        {
            let below_sign = ty.constant((1 << (bits - 1)) - 1);
            mask.replace(Builder::before(mask).binary(Opcode::And, signs, below_sign));
        }
    }
}
