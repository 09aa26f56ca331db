//! Gives the checks in loops a way out each, which seems to rejoin the warp after the loop.
//!
//! `ptxas` has lanes reconverge at just one of a loop's ways out. If it picks a fault, what follows the loop runs with
//! the warp in pieces. Before a fault that several checks share, lanes must also leave each convergence barrier.

use std::cmp::Reverse;
use std::iter::successors;

use crate::analysis::dominance::Dominators;
use crate::analysis::flow::Flow;
use crate::kernel;
use crate::llvm::{AttributeLoc, Builder, Module, Value};
use crate::support::failure::Result;
use crate::transforms::checks::Check;
use crate::transforms::slots;

/// Each takes a copy of the code that reports.
const MOST_EXITS: usize = 24;

/// Ends the thread, though `ptxas` cannot tell.
const END: &str = "{ .reg .pred ends; .reg .b32 count; mov.u32 count, %nctaid.z; \
    setp.ne.u32 ends, count, 0; @ends exit; }";

/// Returns whether there was such a check. The fault function must then only report.
pub fn separate(module: &Module) -> Result<bool> {
    let (fault, mut has_checks) = (kernel::fault(module), false);
    for function in module.definitions() {
        let flow = Flow::new(function);
        let checks = flow.order.iter().filter_map(|&block| Check::ending(block, fault));
        let mut checks = Vec::from_iter(checks.filter(|it| !it.condition().is_constant()));
        // `faults` keeps the lanes of a loop with a barrier or a shuffle together.
        let in_step = flow.loops_in_step();
        checks.retain(|it| {
            flow.headers(it.branch.block()).first().is_some_and(|it| !in_step.contains(it))
        });
        checks.sort_by_cached_key(|check| Reverse(flow.depth(check.branch.block())));
        if !checks.is_empty() {
            fault.remove_attributes(AttributeLoc::Function, &["noreturn"]);
            let reports = Vec::from_iter(checks.into_iter().take(MOST_EXITS).map(own_exit));
            rejoin(module, function, &reports)?;
            has_checks = true;
        }
    }
    Ok(has_checks)
}

/// Returns the new call of the fault function.
fn own_exit(check: Check) -> Value {
    let report = check.copy_fault();
    let (exit, builder) = (report.block(), Builder::at_end(report.block()).located_at(check.fault));
    report.add_attributes(AttributeLoc::Function, &["nomerge"]);
    report.remove_attributes(AttributeLoc::Function, &["noreturn"]);
    builder.add_copy(check.fault.block().terminator(), &[]);
    check.fault.block().detach(check.branch.block(), exit);
    report
}

fn rejoin<'c>(module: &Module<'c>, function: Value<'c>, reports: &[Value<'c>]) -> Result<()> {
    module.run_on(function, "unreachableblockelim")?;
    let slots = slots::demote(module, function)?;
    let (flow, live) = (Flow::new(function), slots::live(&slots));
    let (dominators, later) = (Dominators::new(&flow), flow.post_dominators());
    for exit in reports.iter().map(|it| it.block()) {
        // From a branch, lanes would have to leave its barrier first. From an inner loop, the report's
        // atomic would be in the outer one, which `ptxas` would then take for a spin loop.
        let from = exit.predecessors()[0];
        let mut latches = flow.latches(from).into_iter().flatten();
        if flow.depth(from) == 1
            && latches.all(|latch| dominators.is_available(from.terminator(), latch))
            && let mut passed = successors(later.get(&from), |it| later.get(it))
            && let Some(&join) = passed.find(|&&it| flow.depth(it) == 0)
        {
            let builder = Builder::at_end(exit).located_at(exit.terminator());
            exit.terminator().erase();
            builder.assembly(END, "", module.context.void().function(&[]), &[]);
            // Any other would seem to live from the function's start.
            let is_set = |slot| live.get(&later[&from]).is_some_and(|live| live.contains(slot));
            for slot in live.get(&join).into_iter().flatten().filter(|it| !is_set(it)) {
                builder.store(slot.allocated_type().zero(), *slot, slot.align());
            }
            builder.jump(join);
        }
    }
    module.run_on(function, "sroa,simplifycfg")
}
