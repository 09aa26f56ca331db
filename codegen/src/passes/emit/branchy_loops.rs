//! Keeps LLVM from repeating the body of a loop with many branches or another loop, whose count it does not know.
//!
//! The copies cannot overlap, and cost registers. A warp whose lanes have short counts runs each as well as the rest.

use std::collections::HashMap;

use crate::analysis::flow::Flow;
use crate::llvm::{Block, Module, Value};

/// With the one that ends the loop.
const MOST_BRANCHES: usize = 8;

pub fn keep_rolled(module: &Module) {
    for flow in module.definitions().into_iter().map(Flow::new) {
        let mut branches = HashMap::<_, usize>::new();
        for &block in &flow.order {
            let headers = flow.headers(block);
            branches.extend(headers.iter().skip(1).map(|&outer| (outer, MOST_BRANCHES + 1)));
            if let Some(&header) = headers.first() {
                let ways = block.successors().into_iter().filter(|it| !it.successors().is_empty());
                *branches.entry(header).or_default() += ways.count().saturating_sub(1);
            }
        }
        for header in flow.all_headers().into_iter().filter(|it| branches[it] > MOST_BRANCHES) {
            let jumps =
                Vec::from_iter(flow.latches(header).into_iter().flatten().map(Block::terminator));
            if !jumps.iter().copied().any(Value::limits_unrolling) {
                Value::describe_loop(&jumps, "llvm.loop.unroll.runtime.disable", None);
            }
        }
    }
}
