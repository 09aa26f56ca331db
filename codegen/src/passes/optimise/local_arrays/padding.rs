//! Makes an integer of a small variable that is only ever copied whole, as a tuple's padding is in a loop.
//!
//! SROA finds no type for it, and leaves it in memory.

use std::collections::HashSet;

use super::accesses::{Access, Variable};
use crate::llvm::Builder;

const LARGEST: usize = 7;

pub fn copy_as_integer(variable: &Variable) -> bool {
    let is_whole_copy = |it: &Access| {
        it.instruction.is_call_to("llvm.memcpy.") && it.fixed() == Some(0..variable.size)
    };
    let copies = &variable.accesses;
    if !(1..=LARGEST).contains(&variable.size) || !copies.iter().all(is_whole_copy) {
        return false;
    }
    // One may copy the variable to itself.
    let mut seen = HashSet::new();
    for call in copies.iter().map(|it| it.instruction).filter(|&it| seen.insert(it)) {
        let builder = Builder::before(call);
        let value =
            builder.load(variable.module.context.int(8 * variable.size), call.operand(1), 1);
        builder.store(value, call.operand(0), 1);
        call.erase();
    }
    !copies.is_empty()
}
