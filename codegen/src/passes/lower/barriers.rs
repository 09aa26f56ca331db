//! Makes each barrier of the source one barrier again, and keeps LLVM from copying it.
//!
//! rustc's jump threading turns `if a {..} sync(); if a {..}` into two branches with a barrier
//! each, and threads that disagree on `a` would never meet. Copies have one callee and one source
//! location. So do the calls that a macro makes, which are told apart by their order on a path.
//!
//! The same holds for shuffles and all else at which threads meet. Merging never changes what one thread does, so merging too much is only slow.
//! The exception is the question which lanes are active, whose answer would take in those of another branch.

use std::collections::{HashMap, HashSet};

use kernite_abi::intrinsic;

use crate::analysis::flow::Flow;
use crate::analysis::references::callers;
use crate::kernel;
use crate::llvm::{AttributeLoc, Frame, Module, Value};
use crate::support::failure::Result;
use crate::transforms::call_sites;

/// The intrinsics at which threads meet. A vendor's operation or the user's assembly may be one.
const MEETINGS: [&str; 14] = [
    intrinsic::barrier,
    intrinsic::grid_barrier,
    intrinsic::cluster_barrier,
    intrinsic::pause,
    intrinsic::warp_barrier,
    intrinsic::shuffle,
    intrinsic::shuffle_xor,
    intrinsic::ballot,
    intrinsic::active_lanes,
    intrinsic::group_barrier,
    intrinsic::group_shuffle,
    intrinsic::group_ballot,
    intrinsic::group_match,
    intrinsic::native,
];

/// Those intrinsics, and the functions that reach one.
fn synchronising<'c>(module: &Module<'c>) -> Vec<Value<'c>> {
    with_callers(module, &MEETINGS)
}

fn with_callers<'c>(module: &Module<'c>, names: &[&str]) -> Vec<Value<'c>> {
    let named: Vec<_> = names.iter().filter_map(|name| module.function(name)).collect();
    [callers(named.iter().copied()), named].concat()
}

/// Whether a barrier could be behind a function pointer or a `dyn`.
pub fn may_be_called_indirectly(module: &Module) -> bool {
    synchronising(module).into_iter().any(Value::is_address_taken)
}

/// Has LLVM inline what leads to a barrier, and never copy it.
pub fn mark_convergent(module: &Module) {
    for function in synchronising(module) {
        function.add_attributes(AttributeLoc::Function, &["convergent"]);
        // Passes know a check by its call to the fault function, which may meet others first.
        if !function.is_declaration() && function != kernel::fault(module) {
            function.force_inline();
        }
    }
}

pub fn merge(module: &Module) -> Result<()> {
    let (functions, asking) =
        (synchronising(module), with_callers(module, &[intrinsic::active_lanes]));
    let callees: HashSet<_> = functions.iter().copied().filter(|it| !asking.contains(it)).collect();
    for function in functions.into_iter().filter(|function| !function.is_declaration()) {
        while let Some(copies) = first_copies(function, &callees) {
            call_sites::merge(module, function, &copies)?;
        }
    }
    Ok(())
}

/// The earliest calls to `callees` in `function` that are copies of one call.
fn first_copies<'c>(function: Value<'c>, callees: &HashSet<Value<'c>>) -> Option<Vec<Value<'c>>> {
    let flow = Flow::new(function);
    let mut groups: Vec<Vec<Value>> = Vec::new();
    let mut by_origin: HashMap<(Value, Vec<Frame>), usize> = HashMap::new();
    for call in flow.order.iter().flat_map(|block| block.instructions()) {
        if call.is_call() && callees.contains(&call.callee()) {
            let group = *by_origin.entry((call.callee(), call.frames())).or_insert(groups.len());
            groups.resize_with(groups.len().max(group + 1), Vec::new);
            groups[group].push(call);
        }
    }
    groups.into_iter().filter(|group| group.len() > 1).find_map(|mut group| {
        let depths = depths(&flow, &group);
        group.sort_by_key(|call| depths[call]);
        let alternatives =
            |a: &Value<'c>, b: &Value<'c>| flow.are_alternatives(a.block(), b.block());
        group.iter().enumerate().find_map(|(index, first)| {
            let mut copies = vec![*first];
            for later in &group[index + 1..] {
                let is_nearest = copies.get(1).is_none_or(|second| depths[second] == depths[later]);
                if is_nearest && copies.iter().all(|copy| alternatives(copy, later)) {
                    copies.push(*later);
                }
            }
            (copies.len() > 1).then_some(copies)
        })
    })
}

/// For each of `calls`, which are in the flow's order, the most of them that can come before it.
fn depths<'c>(flow: &Flow<'c>, calls: &[Value<'c>]) -> HashMap<Value<'c>, usize> {
    let (mut depths, mut on_entry) = (HashMap::new(), HashMap::new());
    let mut calls = calls.iter().peekable();
    for &block in &flow.order {
        let mut depth = on_entry.get(&block).copied().unwrap_or(0);
        while let Some(&call) = calls.next_if(|call| call.block() == block) {
            depths.insert(call, depth);
            depth += 1;
        }
        for successor in flow.forward_successors(block) {
            let known = on_entry.entry(successor).or_insert(0);
            *known = depth.max(*known);
        }
    }
    depths
}
