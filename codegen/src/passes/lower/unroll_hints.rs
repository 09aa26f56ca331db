//! Moves each unroll hint from its place in a loop's body to the loop.
//!
//! Runs after inlining, as an iterator's loop and the closure that it calls start apart.

use kernite_abi::intrinsic;

use crate::analysis::flow::Flow;
use crate::llvm::{Block, Module, Value};

pub fn attach(module: &Module) {
    for hint in module.calls_to(intrinsic::unroll) {
        let (latches, copies) = (Flow::new(hint.function()).latches(hint.block()), hint.operand(0));
        if let (Some(latches), Some(_)) = (latches, copies.as_int()) {
            limit_copies(&Vec::from_iter(latches.into_iter().map(Block::terminator)), copies);
        }
        hint.erase();
    }
}

/// Asks for so many `copies` of the loop with these back edges. 0 stands for one of each turn.
pub fn limit_copies<'c>(jumps: &[Value<'c>], copies: Value<'c>) {
    match copies.as_int() {
        Some(0) => Value::describe_loop(jumps, "llvm.loop.unroll.full", None),
        Some(1) => Value::describe_loop(jumps, "llvm.loop.unroll.disable", None),
        _ => Value::describe_loop(jumps, "llvm.loop.unroll.count", Some(copies)),
    }
}
