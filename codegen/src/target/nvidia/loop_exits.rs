//! Gives the checks in loops a way out each.
//!
//! `ptxas` has lanes reconverge at a block that several checks share. So before each check they must
//! leave every convergence barrier that they are in, at one instruction for each.

use std::cmp::Reverse;

use crate::analysis::flow::Flow;
use crate::kernel;
use crate::llvm::{AttributeLoc, Builder, Module};
use crate::transforms::checks::{Check, Copies};

/// Each takes a copy of the code that reports.
const MOST_EXITS: usize = 24;

pub fn separate(module: &Module) {
    let fault = kernel::fault(module);
    for function in module.definitions() {
        let flow = Flow::new(function);
        let checks = flow.order.iter().filter_map(|&block| Check::ending(block, fault));
        let mut checks = Vec::from_iter(checks.filter(|it| !it.condition().is_constant()));
        let depth = |check: &Check| flow.headers(check.branch.block()).len();
        checks.retain(|check| depth(check) > 0);
        checks.sort_by_cached_key(|check| Reverse(depth(check)));
        for check in checks.into_iter().take(MOST_EXITS) {
            let (exit, builder) = (function.add_block(), Builder::before(check.branch));
            let passes = check.passes(&builder, check.condition());
            let builder = Builder::at_end(exit).located_at(check.fault);
            let call =
                builder.add_copy(check.fault, &check.arguments(&builder, &mut Copies::default()));
            call.add_attributes(AttributeLoc::Function, &["nomerge"]);
            builder.add_copy(check.fault.block().terminator(), &[]);
            Builder::at_end(check.bypass()).located_at(check.branch).branch(
                passes,
                check.branch.block(),
                exit,
            );
        }
    }
}
