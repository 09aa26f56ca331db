//! Has a lane that fails a check report on a detour, rejoin its warp, and only then end.
//!
//! After a branch that some lanes never come back from, `ptxas` no longer takes a warp to be
//! converged. It then guards each barrier and shuffle, and gives up its uniform registers.

use crate::analysis::flow::Flow;
use crate::kernel::{self, Interface};
use crate::llvm::{Builder, Module, Value, made};
use crate::transforms::checks::Check;
use crate::transforms::fault_exits;

pub fn keep_warps_whole(module: &Module, kernel: &Interface, has_rejoined: bool) {
    let fault = kernel::fault(module);
    let entry_points = kernel::entry_points(module, &kernel.symbol);
    let checks: Vec<_> = entry_points
        .iter()
        .filter(|_| kernel.is_optimised)
        .flat_map(|&it| before_shared_work(it, fault))
        .collect();
    if checks.is_empty() && !has_rejoined {
        return;
    }
    fault_exits::separate_ending(module, &entry_points, "llvm.nvvm.exit");
    for check in checks {
        let builder = Builder::before(check.branch);
        let fails =
            made(builder.build_not(check.passes(&builder, check.condition()).as_integer(), ""));
        let detour = check.copy_fault().block();
        let [rejoined, leave] = [(); 2].map(|()| check.branch.function().add_block());
        let at = |block| Builder::at_end(block).located_at(check.fault);
        at(detour).jump(rejoined);
        at(check.bypass()).branch(fails, detour, rejoined);
        at(rejoined).branch(fails, leave, check.branch.block());
        at(leave).ret(None);
    }
}

/// The checks that lead to a barrier, a shuffle or a first loop. Elsewhere a detour gains nothing.
fn before_shared_work<'c>(function: Value<'c>, fault: Value<'c>) -> Vec<Check<'c>> {
    let mut checks = Check::all_in(function, fault);
    if !checks.is_empty() {
        let (flow, before_meetings) = (Flow::new(function), Flow::before_meetings(function));
        let in_step = flow.loops_in_step();
        checks.retain(|check| {
            let block = check.branch.block();
            // In any other loop, the detour would cost more in each turn than it saves after the last.
            let is_in_step = || flow.headers(block).first().is_none_or(|it| in_step.contains(it));
            before_meetings.contains(&check.next) && flow.reaches(block) && is_in_step()
                || flow.precedes_loop(block)
        });
    }
    checks
}
