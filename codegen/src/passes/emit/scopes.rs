//! Gives each atomic operation the back end's name for its scope: one block, or else one GPU.

use crate::llvm::Module;
use crate::passes::lower::atomics::BLOCK;
use crate::target::Facts;

pub fn name(module: &Module, facts: &Facts) {
    for atomic in module.instructions().into_iter().filter(|instruction| instruction.is_atomic()) {
        if atomic.has_scope(BLOCK) {
            atomic.set_scope(facts.block_scope);
        } else if atomic.has_scope("") || atomic.has_scope("singlethread") {
            atomic.set_scope(facts.device_scope);
        }
    }
}
