//! Makes each recursive function fault before it overflows the stack.
//!
//! A GPU has no guard page: an overflow corrupts other threads or poisons the context.

use super::panics::Sites;
use crate::analysis::panics::user_line;
use crate::analysis::references::{References, callers};
use crate::llvm::{AttributeLoc, Builder, Module, Value};
use crate::support::failure::Result;
use crate::transforms::libraries::inline_from;

/// Returns `limit` if anything recurses.
pub fn guard(module: &Module, limit: usize, sites: &mut Sites) -> Result<Option<usize>> {
    let recursive = References::new(module).recursive_functions(module);
    if recursive.is_empty() {
        return Ok(None);
    }
    let (context, long) = (module.context, module.context.int(64));
    let message = format!(
        "stack overflow: recursion used over {limit} bytes; raise that with `#[kernel(stack = …)]`"
    );
    for &function in &recursive {
        let mut calls = function.calls().into_iter();
        let call = calls.find(|call| recursive.contains(&call.callee())).expect("it is in a cycle");
        let location = user_line(call);
        let arguments = [long.constant(limit), sites.number(module, &message, location)];
        let signature = context.void().function(&arguments.map(Value::ty));
        let builder = Builder::before(function.first_instruction().skip_allocas()).located_at(call);
        builder.call(module.declare("kernite.check_stack", signature), &arguments);
    }
    inline_from(module, include_str!("recursion.ll"))?;
    Ok(Some(limit))
}

/// Has the checks count from the call that starts a recursion, and not the frames before it.
///
/// `launch_context` has made that place the last parameter of each function that leads to a check.
pub fn set_stack_bases(module: &Module) {
    let references = References::new(module);
    let recursive = references.recursive_functions(module);
    let inner = references.reached_from(recursive.iter().copied());
    let long = module.context.int(64);
    for callee in callers(recursive).into_iter().filter(|it| inner.contains(it)) {
        for call in callee.call_sites().into_iter().filter(|it| !inner.contains(&it.function())) {
            let probe = module.declare("kernite.stack_top", long.function(&[]));
            let base = Builder::before(call).call(probe, &[]);
            call.set_operand(call.arguments().len() - 1, base);
            // Its checks would be in the caller's frame, on either side of that frame's arrays.
            call.add_attributes(AttributeLoc::Function, &["noinline"]);
        }
    }
}
