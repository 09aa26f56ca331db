//! Orders atomics among the threads of one GPU.
//!
//! Rust orders them for the whole machine, which costs far more and which no buffer needs.

use crate::llvm::{Module, Value};

pub fn limit_scope(module: &Module, scope: &str) {
    for instruction in module.definitions().into_iter().flat_map(Value::instructions) {
        if instruction.is_atomic() && instruction.has_system_scope() {
            instruction.set_scope(scope);
        }
    }
}
