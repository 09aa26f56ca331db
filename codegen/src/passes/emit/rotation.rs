//! Rotates an inner loop that a check ends, as in `while stack[top] > key { top -= 1 }`, so that its own test does.
//!
//! LLVM takes the check for the loop's test. `ptxas` then has lanes meet at the fault, and not after the loop.
//! An outermost loop needs no help, as its faults seem to rejoin the warp.

use crate::analysis::flow::Flow;
use crate::kernel;
use crate::llvm::{Block, Builder, Module, Value, made};
use crate::support::failure::Result;
use crate::transforms::checks::Check;

/// Keeps LLVM from making the check the latch again.
const MARKER: &str = "kernite.latch";

pub fn end_with_test(module: &Module) -> Result<()> {
    let (fault, marker) =
        (kernel::fault(module), module.declare(MARKER, module.context.void().function(&[])));
    for function in module.definitions() {
        let flow = Flow::new(function);
        let checks = Vec::from_iter(
            flow.all_headers().into_iter().filter_map(|it| last_check(it, &flow, fault)),
        );
        for &check in &checks {
            let (head, exit) = (check.branch.split_before(), check.copy_fault().block());
            made(Builder::at_end(exit).build_unreachable());

            head.terminator().erase();
            let builder = Builder::at_end(head).located_at(check.branch);
            builder.branch(check.passes(&builder, check.condition()), check.branch.block(), exit);
            check.disarm();
            Builder::before(check.branch).call(marker, &[]);
        }
        if !checks.is_empty() {
            module.run_on(function, "simplifycfg,loop(loop-rotate)")?;
            marker.call_sites().into_iter().for_each(Value::erase);
            module.run_on(function, "simplifycfg,instcombine<no-verify-fixpoint>")?;
        }
    }
    marker.erase();
    Ok(())
}

/// The check in the latch of an inner loop whose `header` has its test.
fn last_check<'c>(header: Block<'c>, flow: &Flow<'c>, fault: Value<'c>) -> Option<Check<'c>> {
    let [latch] = flow.latches(header).filter(|_| flow.depth(header) > 1)?[..] else { return None };
    let leaves = header.successors().into_iter().any(|it| !flow.headers(it).contains(&header));
    Check::ending(latch, fault).filter(|_| leaves && Check::ending(header, fault).is_none())
}
