//! Makes each recursive function fault before it overflows the stack, and sizes that stack.
//!
//! A GPU has no guard page: an overflow corrupts other threads or poisons the context.

use super::panics::{Sites, user_location};
use super::references::References;
use crate::failure::{Failure, Result};
use crate::kernel::Interface;
use crate::llvm::{Builder, Module, Opcode, Value};
use crate::target::Target;

/// What a frame may take beside its variables: saved registers and spills.
const FRAME_ALLOWANCE: usize = 2048;

/// Returns `limit` if anything recurses.
pub fn guard(module: &Module, limit: usize, sites: &mut Sites) -> Option<usize> {
    let references = References::new(module);
    let mut recursive = module.definitions();
    recursive.retain(|&function| references.is_in_cycle(function));

    let (context, long) = (module.context, module.context.int(64));
    let message = format!(
        "stack overflow: recursion used over {limit} bytes; raise that with `#[kernel(stack = …)]`"
    );
    for &function in &recursive {
        let mut calls = function.calls().into_iter();
        let call = calls.find(|call| recursive.contains(&call.callee())).expect("it is in a cycle");
        let location = user_location(call.frames().into_iter().map(|frame| frame.location));
        let arguments = [long.constant(limit), sites.number(module, &message, location)];
        let signature = context.void().function(&arguments.map(Value::ty));
        let builder = Builder::before(function.first_instruction().skip_allocas()).located_at(call);
        builder.call(module.declare("kernite.check_stack", signature), &arguments);
    }
    (!recursive.is_empty()).then_some(limit)
}

/// The stack to reserve for a kernel that recurses, or 0. The driver sizes that of any other.
pub fn stack_bytes(module: &Module, kernel: &Interface, target: Target) -> Result<usize> {
    let frames: Vec<_> =
        module.definitions().into_iter().map(|it| frame_bytes(module, it)).collect();
    // Past the last check come at most one frame of each function.
    let reserved = kernel.recursion_bytes.map(|limit| {
        frames.iter().fold(limit, |sum, frame| sum.saturating_add(frame + FRAME_ALLOWANCE))
    });
    let (needed, limit) =
        (reserved.unwrap_or(frames.iter().sum()), target.vendor.limits().stack_bytes);
    if needed > limit {
        let message =
            format!("needs {needed} bytes of stack for each thread, and {target} has {limit}");
        return Err(Failure::refuse(message, "keep large arrays in a buffer or in shared memory"));
    }
    Ok(reserved.unwrap_or(0))
}

fn frame_bytes<'c>(module: &Module<'c>, function: Value<'c>) -> usize {
    let variables =
        function.blocks()[0].instructions().into_iter().filter(|it| it.opcode() == Opcode::Alloca);
    variables.map(|it| module.size_of(it.allocated_type()).next_multiple_of(it.align())).sum()
}
