//! Keeps LLVM from writing out a long loop that frees no array and folds no work.
//!
//! Its copies would only outgrow the instruction cache.

use std::collections::{HashMap, HashSet};

use crate::analysis::calls::callees_first;
use crate::analysis::flow::Flow;
use crate::analysis::loops::{self, Loop, UNASKED_TRIPS, gains};
use crate::llvm::{Block, Module, Value};
use crate::passes::lower::unroll_hints::limit_copies;

/// The most instructions in all copies of such a loop.
const LARGEST: usize = 4_500;
/// The same for one that can end early, or has a branch or a loop in it, and so gains next to nothing.
const LARGEST_BRANCHING: usize = 400;
/// No gain pays for more copies of a loop with a loop in it.
const MOST_NESTS: usize = 32;
/// A longer one with no loop in it has its body repeated up to this size, and this often.
const REPEATED_BODY: usize = 200;
const MOST_REPEATS: usize = 8;

pub fn limit(module: &Module) {
    let mut sizes = HashMap::new();
    for function in callees_first(module) {
        let flow = Flow::new(function);
        let (straight, all) = loops::measure(&flow, &sizes);
        let (mut inner, mut has_loops) = (HashMap::new(), HashSet::new());
        for Loop { header, parent, size, trips, leaves_early, branches, .. } in all {
            let body = size.max(1) + inner.get(&Some(header)).unwrap_or(&0);
            let jumps =
                Vec::from_iter(flow.latches(header).into_iter().flatten().map(Block::terminator));
            let mut copies = trips.filter(|&it| it <= UNASKED_TRIPS).unwrap_or(1).max(1);
            let is_outer = has_loops.contains(&Some(header));
            let largest =
                if leaves_early || branches || is_outer { LARGEST_BRANCHING } else { LARGEST };
            let is_too_long = is_outer && copies > MOST_NESTS;
            if copies > 1
                && copies * body > largest
                && !jumps.iter().copied().any(Value::limits_unrolling)
                && (is_too_long || !gains::by_constant_counter(header, is_outer))
            {
                let fits = |&it: &usize| copies.is_multiple_of(it) && it * body <= REPEATED_BODY;
                copies = (1..=MOST_REPEATS).rfind(fits).filter(|_| !is_outer).unwrap_or(1);
                limit_copies(&jumps, module.context.int(32).constant(copies));
            }
            if trips.is_none_or(|trips| copies < trips) || is_outer {
                has_loops.insert(parent);
            }
            let around: &mut usize = inner.entry(parent).or_default();
            *around = (*around + copies * body).min(u32::MAX as usize);
        }
        sizes.insert(function, (straight + inner.get(&None).unwrap_or(&0)).min(LARGEST));
    }
}
