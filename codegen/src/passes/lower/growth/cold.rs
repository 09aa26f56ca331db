//! Keeps small the standard library's conversions to and from text, which are long and seldom run.
//!
//! Inlined and unrolled as a kernel's own code is, one `write!` of a float is 24,000 lines of PTX.

use std::collections::HashSet;

use crate::analysis::flow::Flow;
use crate::kernel;
use crate::llvm::{AttributeLoc, Block, Module, Value};
use crate::support::names;

/// The modules of `core`, at any depth, since releases move them.
const COLD_MODULES: [&str; 4] = ["fmt", "flt2dec", "dec2flt", "bignum"];

/// A shorter function is inlined as usual. The messages of panics are only read once those are.
const SMALL_FUNCTION: usize = 60;

const FOR_SIZE: &[&str] = &["minsize", "optsize"];

/// Runs while functions have their names, and before LLVM chooses any to inline.
pub fn keep_calls(module: &Module) {
    for function in module.definitions() {
        let path = names::path(&function.name());
        if names::is_in(&path, &["core"])
            && names::owner(&path).split("::").any(|name| COLD_MODULES.contains(&name))
            && !function.has_attribute("alwaysinline")
            && (function.instructions().len() > SMALL_FUNCTION || !latches(function).is_empty())
        {
            function.add_attributes(AttributeLoc::Function, &[FOR_SIZE, &["noinline"]].concat());
        }
    }
}

/// Keeps the loops of those functions, and of all that only they call. Calls must be direct by now.
pub fn keep_loops(module: &Module) {
    let (mut hot, mut pending) =
        (HashSet::new(), vec![kernel::entry(module), kernel::fault(module)]);
    while let Some(function) = pending.pop() {
        if function.is_function() && !function.has_attribute("minsize") && hot.insert(function) {
            pending.extend(function.calls().into_iter().map(Value::callee));
        }
    }
    for function in module.definitions().into_iter().filter(|it| !hot.contains(it)) {
        function.add_attributes(AttributeLoc::Function, FOR_SIZE);
        for jumps in latches(function) {
            Value::describe_loop(&jumps, "llvm.loop.unroll.disable", None);
        }
    }
}

/// The back edges of each loop.
fn latches(function: Value) -> Vec<Vec<Value>> {
    let flow = Flow::new(function);
    let headers = flow.order.iter().filter(|&&it| flow.headers(it).first() == Some(&it));
    let loops = headers.filter_map(|&header| flow.latches(header));
    loops.map(|latches| latches.into_iter().map(Block::terminator).collect()).collect()
}
