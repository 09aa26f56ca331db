//! Takes the loop out of `nth` for a `zip` of slices, which `skip` and `step_by` call in each turn.
//!
//! That method jumps as far as it can, and then steps for what is left. If anything is, the first step ends it.

use super::is_named;
use crate::llvm::{Module, Opcode};

pub fn skip_at_once(module: &Module) {
    for method in module.definitions().into_iter().filter(|&it| is_named(it, &["Zip", "nth"])) {
        for call in
            method.calls().into_iter().filter(|it| is_named(it.callee(), &["Zip", "super_nth"]))
        {
            let place = call.arguments().len() - 1;
            let left = call.operand(place);
            if left.opcode() == Opcode::Sub && method.parameters().last() == Some(&left.operand(0))
            {
                call.set_operand(place, left.ty().zero());
            }
        }
    }
}
