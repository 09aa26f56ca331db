//! Keeps a warp together in the copies of a loop that remembers whether it has found anything yet.
//!
//! LLVM would make one run of those copies for the lanes that have, and one for the others.

use std::collections::HashSet;

use super::Loop;
use crate::analysis::flow::Flow;
use crate::llvm::{Module, Opcode, Value};
use crate::transforms::latches;

const MARKER: &str = "kernite.keep_turn";

/// Runs before any loop is unrolled.
pub fn keep_turns_whole(module: &Module) {
    let all = module.definitions().into_iter().flat_map(|it| Loop::all_in(&Flow::new(it)));
    let flagged = all.filter(|it| it.latch != it.header && it.phis().any(is_flag));
    latches::mark(module, MARKER, flagged.map(|it| it.latch).collect());
}

pub fn release_turns(module: &Module) {
    latches::unmark(module, MARKER);
}

/// Whether `phi` is only ever one of two constants, and a turn may leave it as it is.
fn is_flag(phi: Value) -> bool {
    let (mut pending, mut seen, mut stays) = (vec![phi], HashSet::from([phi]), false);
    while let Some(next) = pending.pop() {
        for way in next.operands().filter(|it| !it.is_constant()) {
            if way.opcode() != Opcode::Phi {
                return false;
            }
            stays |= way == phi;
            pending.extend(seen.insert(way).then_some(way));
        }
    }
    let constants = seen.into_iter().flat_map(Value::operands).filter_map(Value::as_int);
    stays && HashSet::<_>::from_iter(constants).len() == 2
}
