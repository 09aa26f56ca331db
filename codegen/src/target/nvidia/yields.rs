//! Keeps `ptxas` from taking a loop for a spin loop only because it checks the result of an atomic.
//!
//! If a way out of a loop depends on an atomic, `ptxas` lets lanes yield to each other in it. They then pass
//! the places at which they should reconverge, and the warp falls apart. `queue[len.fetch_add(1)]` is such
//! a way out, but no thread waits for a check to fail. `ptxas` does not follow a value through local memory.

use std::collections::HashSet;

use crate::analysis::flow::Flow;
use crate::kernel;
use crate::llvm::{Block, Builder, Module, Value};
use crate::transforms::checks::Check;

/// Each costs a store and a load.
const MOST_CHECKS: usize = 4;

/// With two widths, the cell cannot become a register.
const THROUGH_MEMORY: &str = "{ .local .b32 cell; .reg .b32 word; selp.b32 word, 1, 0, $1; \
    st.local.b32 [cell], word; ld.local.u8 word, [cell]; setp.ne.b32 $0, word, 0; }";

pub fn hide_checks_of_atomics(module: &Module) {
    let fault = kernel::fault(module);
    for function in module.definitions() {
        let flow = Flow::new(function);
        for header in flow.all_headers() {
            let is_own = |block: Block| flow.headers(block).first() == Some(&header);
            let blocks = Vec::from_iter(flow.order.iter().copied().filter(|&it| is_own(it)));
            let results = results_of_atomics(&blocks);
            let leaves = |block: &Block| {
                block.successors().into_iter().any(|it| !flow.headers(it).contains(&header))
            };
            let exits = blocks.iter().filter(|it| results.contains(&it.terminator()) && leaves(it));
            let checks: Option<Vec<_>> = exits.map(|&it| Check::ending(it, fault)).collect();
            for check in checks.filter(|it| it.len() <= MOST_CHECKS).unwrap_or_default() {
                let (condition, builder) = (check.condition(), Builder::before(check.branch));
                let signature = condition.ty().function(&[condition.ty()]);
                check.branch.set_operand(
                    0,
                    builder.assembly(THROUGH_MEMORY, "=b,b", signature, &[condition]),
                );
            }
        }
    }
}

/// The atomics in `blocks`, and all that is computed from them there.
fn results_of_atomics<'c>(blocks: &[Block<'c>]) -> HashSet<Value<'c>> {
    let mut pending =
        Vec::from_iter(blocks.iter().flat_map(|it| it.instructions()).filter(|it| it.is_atomic()));
    let mut found = HashSet::new();
    while let Some(value) = pending.pop() {
        if blocks.contains(&value.block()) && found.insert(value) {
            pending.extend(value.users());
        }
    }
    found
}
