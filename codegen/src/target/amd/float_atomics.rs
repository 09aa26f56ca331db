//! Keeps each lane's atomic addition of floats an addition of its own.
//!
//! Where the lanes share the address, the back end adds their values up first, and rounds to a total
//! that no order of the additions gives: llvm/llvm-project#223608. No release has a fix yet.

use crate::llvm::{Builder, Module, Opcode};

pub fn keep_apart(module: &Module) {
    for atomic in module.instructions() {
        if atomic.opcode() == Opcode::AtomicRMW
            && (atomic.ty().is_float(32) || atomic.ty().is_float(64))
        {
            // A vector register's value counts as each lane's own.
            let cell = atomic.operand(0);
            let signature = cell.ty().function(&[cell.ty()]);
            atomic.set_operand(0, Builder::before(atomic).assembly("", "=v,0", signature, &[cell]));
        }
    }
}
