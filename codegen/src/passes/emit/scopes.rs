//! Gives each atomic operation the back end's name for its scope: one block, or else one GPU.

use crate::llvm::Module;
use crate::passes::lower::atomics::BLOCK;
use crate::target::Scopes;

pub fn name(module: &Module, scopes: Scopes) {
    for atomic in module.instructions().into_iter().filter(|instruction| instruction.is_atomic()) {
        if atomic.has_scope(BLOCK) {
            atomic.set_scope(scopes.block);
        } else if atomic.has_scope("") || atomic.has_scope("singlethread") {
            atomic.set_scope(scopes.device);
        }
    }
}
