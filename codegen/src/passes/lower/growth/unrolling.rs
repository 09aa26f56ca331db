//! Works out how large each function would be once unrolled, and cuts back the largest loops.

use std::collections::HashMap;

use crate::analysis::calls::callees_first;
use crate::analysis::flow::Flow;
use crate::analysis::loops::{Loop, UNASKED_TRIPS, measure};
use crate::llvm::{Block, Module, Value};

const LARGEST_LOOP: usize = 12_000;
const LARGEST_FUNCTION: usize = 40_000;
/// A loop may be this much larger if the user asked for it: a tuned product of matrices is.
const HINTED_FACTOR: usize = 3;
/// A loop of this size is never cut back.
const SMALL_LOOP: usize = 256;
const MOST_COPIES: usize = 512;
/// About the largest function that LLVM inlines more than once.
const INLINED: usize = 800;

/// Runs while the hints are still calls.
pub fn limit_unrolling(module: &Module) {
    let mut inlined = HashMap::new();
    for function in callees_first(module) {
        let flow = Flow::new(function);
        let (straight, loops) = measure(&flow, &inlined);
        let mut largest = LARGEST_LOOP;
        let (size, cuts) = loop {
            let (size, cuts) = plan(&loops, largest);
            if size <= LARGEST_FUNCTION || largest <= SMALL_LOOP {
                break (straight + size, cuts);
            }
            largest /= 2;
        };
        for (cut, copies) in cuts {
            if let Some(hint) = cut.hint {
                hint.set_operand(0, hint.operand(0).ty().constant(copies));
            } else {
                let latches = flow.latches(cut.header).into_iter().flatten();
                let jumps: Vec<_> = latches.map(Block::terminator).collect();
                Value::describe_loop(&jumps, "llvm.loop.unroll.disable", None);
            }
        }
        if size <= INLINED && !function.has_attribute("noinline") {
            inlined.insert(function, size);
        }
    }
}

/// The size of all `loops` if none may exceed `largest`, and the copies of those that would.
fn plan<'a, 'c>(loops: &'a [Loop<'c>], largest: usize) -> (usize, Vec<(&'a Loop<'c>, usize)>) {
    let (mut inner, mut cuts) = (HashMap::new(), Vec::new());
    for each in loops {
        let body = each.size.max(1) + inner.get(&Some(each.header)).unwrap_or(&0);
        let largest = if each.hint.is_some() { HINTED_FACTOR * largest } else { largest };
        let fitting = (largest / body).clamp(1, MOST_COPIES);
        let (wanted, allowed) = match (each.hint.and_then(|it| it.operand(0).as_int()), each.trips)
        {
            (Some(0), trips) => (trips.unwrap_or(1), 1),
            (Some(count), trips) => (count.min(trips.unwrap_or(count)), 1 << fitting.ilog2()),
            (None, Some(trips @ ..=UNASKED_TRIPS)) if trips * body <= LARGEST_LOOP => (trips, 1),
            (None, _) => (1, 1),
        };
        if wanted > fitting {
            cuts.push((each, allowed));
        }
        let copies = if wanted > fitting { allowed } else { wanted.max(1) };
        *inner.entry(each.parent).or_default() += copies * body;
    }
    (inner.get(&None).copied().unwrap_or(0), cuts)
}
