//! Keeps the guard in `if n < 64 { x << n } else { 0 }` where `n` has more than 32 bits.
//!
//! LLVM 22 leaves the guard to PTX's shift, which clamps but sees only the low half of `n`, so 2³²
//! shifts by 0: llvm/llvm-project#201165. LLVM 23 makes this needless.
//!
//! The back end can form the guard itself, from a mask or a wider comparison. So the amount is what
//! changes: it passes through a `mov`, which LLVM cannot see through and `ptxas` removes.

use std::collections::HashSet;

use super::opaque;
use crate::analysis::comparisons::Sign;
use crate::llvm::{Builder, Module, Opcode, Value};

pub fn hide_wide_amounts(module: &Module) {
    let word = module.context.int(32);
    let mut shifts = module.instructions();
    // An arithmetic shift becomes a logical one where its sign is known or unused.
    shifts.retain(|it| {
        matches!(it.opcode(), Opcode::Shl | Opcode::LShr | Opcode::AShr)
            && may_be_cut_from_wider(it.operand(1))
    });
    for shift in shifts {
        let builder = Builder::before(shift);
        let hidden = builder.each_element(shift.operand(1), |amount| {
            let low = builder.resize(amount, word, Sign::Unsigned);
            let copy = opaque::apply(&builder, "mov.b32 $0, $1;", low);
            builder.resize(copy, amount.ty(), Sign::Unsigned)
        });
        shift.set_operand(1, hidden);
    }
}

/// Whether the back end might simplify `amount` to the low half of a wider value.
fn may_be_cut_from_wider(amount: Value) -> bool {
    let (mut pending, mut seen) = (vec![amount], HashSet::new());
    while let Some(value) = pending.pop() {
        if value.is_constant() || !seen.insert(value) {
            continue;
        }
        let is_narrow = value.ty().bits().is_some_and(|bits| bits <= 32);
        match value.opcode() {
            Opcode::ZExt | Opcode::SExt => pending.push(value.operand(0)),
            _ if !is_narrow => return true,
            Opcode::Load | Opcode::ICmp => {}
            _ if value.is_instruction() => pending.extend(value.operands()),
            _ => {}
        }
    }
    false
}
