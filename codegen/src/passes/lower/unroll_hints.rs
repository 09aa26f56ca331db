//! Moves each unroll hint from its place in a loop's body to the loop.
//!
//! Runs after inlining, as an iterator's loop and the closure that it calls start apart.

use kernite_abi::intrinsic;

use crate::analysis::flow::Flow;
use crate::llvm::{Module, Value};

pub fn attach(module: &Module) {
    for hint in module.calls_to(intrinsic::unroll) {
        let (latches, copies) = (Flow::new(hint.function()).latches(hint.block()), hint.operand(0));
        if let (Some(latches), Some(count)) = (latches, copies.as_int()) {
            let jumps: Vec<_> = latches.into_iter().map(|latch| latch.terminator()).collect();
            match count {
                0 => Value::describe_loop(&jumps, "llvm.loop.unroll.full", None),
                1 => Value::describe_loop(&jumps, "llvm.loop.unroll.disable", None),
                _ => Value::describe_loop(&jumps, "llvm.loop.unroll.count", Some(copies)),
            }
        }
        hint.erase();
    }
}
