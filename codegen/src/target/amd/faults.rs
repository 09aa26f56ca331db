//! Has a lane that faults report in time, and end alone.
//!
//! `s_endpgm` ends the whole wave, so the entry point returns instead. But a lane that returns is
//! only masked off until its wave is done. The others would pass barriers, read what it never wrote,
//! and report their own faults first. So a check that comes before a barrier reports on the spot.

use std::collections::HashSet;

use crate::analysis::flow::Flow;
use crate::kernel;
use crate::llvm::{Block, Builder, Module, Value};
use crate::transforms::checks::{self, Copies};
use crate::transforms::fault_exits;

pub fn place(module: &Module, symbol: &str) {
    let entry_points = kernel::entry_points(module, symbol);
    fault_exits::separate_ending(module, &entry_points, "llvm.amdgcn.endpgm");
    let mut before_meetings =
        entry_points.iter().copied().flat_map(Flow::before_meetings).collect();
    let calls = kernel::fault(module).call_sites().into_iter();
    for call in calls.filter(|call| entry_points.contains(&call.function())) {
        report_early(call, &mut before_meetings);
    }
}

/// Repeats the fault `call` just before each branch to it, on a detour that rejoins the wave.
fn report_early<'c>(call: Value<'c>, before_meetings: &mut HashSet<Block<'c>>) {
    let exit = call.block();
    for from in exit.predecessors() {
        let is_known = checks::only_faults(call)
            || call.arguments().into_iter().all(|it| it.on_edge(from, exit).is_some());
        if !is_known || !from.successors().iter().any(|next| before_meetings.contains(next)) {
            continue;
        }

        let (branch, detour) = (from.terminator(), call.function().add_block());
        let head = branch.split_before();
        before_meetings.insert(head);
        head.terminator().erase();
        Builder::at_end(head).add_copy(branch, &[]);
        for next in from.successors().into_iter().filter(|&next| next != exit) {
            head.redirect(next, from);
        }
        head.redirect(exit, detour);
        let builder = Builder::at_end(detour).located_at(call);
        builder.call(call.callee(), &Copies::default().of_arguments(&builder, call, from));
        builder.jump(from);
    }
}
