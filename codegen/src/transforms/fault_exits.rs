//! Gives each function one block that faults, but for `nomerge` calls, and inlines the fault function.
//!
//! A real call would bind the kernel's registers to a calling convention. This runs last, because
//! LLVM optimises loops best while each check has an exit of its own.

use crate::kernel;
use crate::llvm::{AttributeLoc, Builder, Linkage, Machine, Module, Value, made};
use crate::support::failure::Result;

pub fn unify(module: &Module, machine: &Machine) -> Result<()> {
    let fault = kernel::fault(module);
    module.definitions().into_iter().for_each(|function| merge_calls(function, fault));
    for call in fault.call_sites() {
        call.remove_attributes(AttributeLoc::Function, &["noinline"]);
    }
    fault.set_linkage(Linkage::Internal);
    fault.force_inline();
    module.run_for(machine, "always-inline,globaldce,function(unreachableblockelim)")
}

/// Has the fault function only report. An entry point then returns, and any other function calls
/// `end`, the intrinsic that the fault function ended with.
pub fn separate_ending<'c>(module: &Module<'c>, entry_points: &[Value<'c>], end: &str) {
    let return_after = |call: Value| {
        call.block().terminator().erase();
        Builder::at_end(call.block()).ret(None);
    };
    let (fault, end) =
        (kernel::fault(module), module.declare(end, module.context.void().function(&[])));
    fault.remove_attributes(AttributeLoc::Function, &["noreturn"]);
    for exit in end.call_sites().into_iter().filter(|exit| exit.function() == fault) {
        return_after(exit);
        exit.erase();
    }

    let ending = module.add_function("kernite_report_and_end", fault.value_type());
    ending.set_linkage(Linkage::Internal);
    let ends = |call: &Value| call.next() == Some(call.block().terminator());
    for call in fault.call_sites().into_iter().filter(ends) {
        if entry_points.contains(&call.function()) {
            call.remove_attributes(AttributeLoc::Function, &["noreturn"]);
            return_after(call);
        } else {
            call.set_callee(ending);
        }
    }
    let builder = Builder::at_end(ending.add_block());
    builder.call(fault, &ending.parameters());
    builder.call(end, &[]);
    made(builder.build_unreachable());
}

pub fn merge_calls<'c>(function: Value<'c>, fault: Value<'c>) {
    let ends_its_block = |call: &Value<'c>| {
        call.next() == Some(call.block().terminator()) && call.block().successors().is_empty()
    };
    let mut calls = function.calls();
    calls.retain(|call| {
        call.callee() == fault && ends_its_block(call) && !call.has_attribute("nomerge")
    });
    if calls.len() < 2 {
        return;
    }
    let exit = function.add_block();
    let builder = Builder::at_end(exit).located_at(calls[0]);
    let arguments = (0..fault.parameters().len()).map(|index| {
        let incoming: Vec<_> =
            calls.iter().map(|call| (call.operand(index), call.block())).collect();
        let is_fixed = incoming.iter().all(|&(value, _)| value == incoming[0].0);
        if is_fixed { incoming[0].0 } else { builder.phi(incoming[0].0.ty(), &incoming) }
    });
    builder.call(fault, &arguments.collect::<Vec<_>>());
    builder.add_copy(calls[0].block().terminator(), &[]);
    for call in calls {
        let block = call.block();
        block.terminator().erase();
        call.erase();
        Builder::at_end(block).jump(exit);
    }
}
