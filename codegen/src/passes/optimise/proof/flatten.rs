//! Takes a launch to have one dimension, where the kernel reads the others only for its global index.

use std::collections::HashSet;

use kernite_abi::intrinsic;
use kernite_abi::proof::{Operation, Step};

use crate::llvm::{Module, Value};
use crate::transforms::checks::can_run_early;

/// Returns the sizes that must then be 1.
pub fn drop_unused_axes(module: &Module, block: Option<[usize; 3]>) -> Vec<Step> {
    let mut levels = vec![(Operation::GridDim, "block_index", "grid_dim")];
    levels.extend(block.is_none().then_some((Operation::BlockDim, "thread_index", "block_dim")));
    let mut single = Vec::new();
    for (operation, index, size) in levels {
        for (axis, letter) in [(1, "y"), (2, "z")] {
            // The fault function reads the indices too.
            let [indices, sizes] = [index, size].map(|name| {
                let mut calls = module.calls_to(&format!("{}{name}_{letter}", intrinsic::PREFIX));
                calls.retain(|call| call.function() == crate::kernel::entry(module));
                calls
            });
            if !indices.is_empty() && feed_only_global_index([&indices[..], &sizes].concat()) {
                indices.into_iter().for_each(|call| call.replace(call.ty().zero()));
                sizes.into_iter().for_each(|call| call.replace(call.ty().constant(1)));
                single.push(Step { operation, fields: [axis, 0] });
            }
        }
    }
    single
}

fn feed_only_global_index(mut pending: Vec<Value>) -> bool {
    let mut seen = HashSet::new();
    while let Some(value) = pending.pop() {
        for user in value.users().into_iter().filter(|&user| seen.insert(user)) {
            if user.is_call() && user.callee().name() == intrinsic::note_global_index {
                continue;
            }
            if !can_run_early(user) {
                return false;
            }
            pending.push(user);
        }
    }
    true
}
