//! Works out how large each function would be once unrolled, and cuts back the largest loops.

use std::collections::{HashMap, HashSet};

use kernite_abi::intrinsic;

use super::{callees_first, trips};
use crate::analysis::flow::Flow;
use crate::analysis::{maths, unrolling_gains};
use crate::llvm::{Block, Module, Opcode, Value};
use crate::passes::lower::unroll_hints::limit_copies;

// Sizes are in the instructions that outlast unrolling.
const LARGEST_LOOP: usize = 12_000;
const LARGEST_FUNCTION: usize = 40_000;
/// A loop may be this much larger if the user asked for it: a tuned product of matrices is.
const HINTED_FACTOR: usize = 3;
/// A loop of this size is never cut back.
const SMALL_LOOP: usize = 256;
const MOST_COPIES: usize = 512;
const MATHS_FUNCTION: usize = 40;
/// About the largest function that LLVM inlines more than once.
const INLINED: usize = 800;
/// The longest loop that LLVM writes out unasked.
const UNASKED_TRIPS: usize = 128;
/// A loop that frees no array and folds no work is written out only up to this size. The second
/// holds if it can end early or has a loop in it, as it then gains next to nothing.
const NEEDLESS_STRAIGHT: usize = 4_500;
const NEEDLESS_BRANCHING: usize = 400;
/// Past that, its body is repeated up to this size.
const REPEATED_BODY: usize = 200;

struct Loop<'c> {
    header: Block<'c>,
    parent: Option<Block<'c>>,
    /// Without the loops inside it.
    size: usize,
    trips: Option<usize>,
    hint: Option<Value<'c>>,
    gains_by_constants: bool,
    leaves_early: bool,
}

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
                limit_copies(&jumps, module.context.int(32).constant(copies));
            }
        }
        if size <= INLINED && !function.has_attribute("noinline") {
            inlined.insert(function, size);
        }
    }
}

/// The size of what is in no loop, and the loops, each before the one round it.
fn measure<'c>(flow: &Flow<'c>, inlined: &HashMap<Value<'c>, usize>) -> (usize, Vec<Loop<'c>>) {
    let (mut straight, mut loops) = (0, Vec::new());
    let (mut positions, mut members) = (HashMap::new(), HashMap::<_, Vec<_>>::new());
    for &block in &flow.order {
        let (headers, instructions) = (flow.headers(block), block.instructions());
        let size: usize = instructions.iter().map(|&it| weight(it, inlined)).sum();
        if headers.first() == Some(&block) {
            positions.insert(block, loops.len());
            let parent = headers.get(1).copied();
            loops.push(Loop {
                header: block,
                parent,
                size: 0,
                trips: None,
                hint: None,
                gains_by_constants: false,
                leaves_early: false,
            });
        }
        headers.iter().for_each(|&header| members.entry(header).or_default().push(block));
        let Some(innermost) = headers.first() else {
            straight += size;
            continue;
        };
        let innermost = &mut loops[positions[innermost]];
        let is_hint = |it: &Value| it.is_call() && it.callee().name() == intrinsic::unroll;
        innermost.size += size;
        innermost.hint = innermost.hint.or(instructions.into_iter().find(is_hint));
    }
    for each in &mut loops {
        let blocks = &members[&each.header];
        each.trips = trips::estimate(each.header, blocks);
        each.gains_by_constants = unrolling_gains::by_constant_counter(each.header);
        let leaves = |block: &&Block| {
            block.successors().into_iter().any(|to| !blocks.contains(&to) && !trips::faults(to))
        };
        each.leaves_early = blocks.iter().filter(leaves).count() > 1;
    }
    loops.reverse();
    (straight, loops)
}

fn weight<'c>(instruction: Value<'c>, inlined: &HashMap<Value<'c>, usize>) -> usize {
    match instruction.opcode() {
        Opcode::Call => match instruction.callee() {
            callee if let Some(&size) = inlined.get(&callee) => size,
            callee if callee.name().starts_with(maths::PREFIX) => MATHS_FUNCTION,
            callee => usize::from(!callee.name().starts_with("llvm.lifetime.")),
        },
        // Once its indices are constants, a local array is registers.
        Opcode::Load if is_local(instruction.operand(0)) => 0,
        Opcode::Store if is_local(instruction.operand(1)) => 0,
        Opcode::Phi | Opcode::ICmp | Opcode::GetElementPtr | Opcode::Alloca => 0,
        _ => usize::from(instruction.next().is_some()),
    }
}

fn is_local(pointer: Value) -> bool {
    unrolling_gains::base(pointer).opcode() == Opcode::Alloca
}

/// The size of all `loops` if none may exceed `largest`, and the copies of those that would.
fn plan<'a, 'c>(loops: &'a [Loop<'c>], largest: usize) -> (usize, Vec<(&'a Loop<'c>, usize)>) {
    let (mut inner, mut cuts, mut has_loops) = (HashMap::new(), Vec::new(), HashSet::new());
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
        let needless = if each.leaves_early || has_loops.contains(&Some(each.header)) {
            NEEDLESS_BRANCHING
        } else {
            NEEDLESS_STRAIGHT
        };
        let (fitting, allowed) =
            if each.hint.is_none() && !each.gains_by_constants && wanted * body > needless {
                let divisors =
                    (1..=8).filter(|it| wanted.is_multiple_of(*it) && it * body <= REPEATED_BODY);
                (1, divisors.max().unwrap_or(1))
            } else {
                (fitting, allowed)
            };
        if wanted > fitting {
            cuts.push((each, allowed));
        }
        let copies = if wanted > fitting { allowed } else { wanted.max(1) };
        if each.trips.is_none_or(|trips| copies < trips) || has_loops.contains(&Some(each.header)) {
            has_loops.insert(each.parent);
        }
        *inner.entry(each.parent).or_default() += copies * body;
    }
    (inner.get(&None).copied().unwrap_or(0), cuts)
}
