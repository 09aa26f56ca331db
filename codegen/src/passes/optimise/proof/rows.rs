//! Has a loop along a row, as in `x[start + i]`, find the row first.
//!
//! Once the sum has 32 bits, each copy of an unrolled body would work out an address of its own.

use crate::analysis::flow::Flow;
use crate::llvm::{Builder, Opcode, Value};

pub fn hoist(function: Value) {
    let flow = Flow::new(function);
    for &block in &flow.order {
        let Some(&header) = flow.headers(block).first() else { continue };
        let is_fixed =
            |it: Value| !it.is_instruction() || !flow.headers(it.block()).contains(&header);
        let is_counter = |it: Value| {
            let phi = if it.opcode() == Opcode::Add && it.operand(1).is_constant() {
                it.operand(0)
            } else {
                it
            };
            phi.opcode() == Opcode::Phi && phi.block() == header
        };
        for address in block.instructions() {
            if address.opcode() != Opcode::GetElementPtr || address.operand_count() != 2 {
                continue;
            }
            let (base, sum, element) =
                (address.operand(0), address.operand(1), address.indexing().0);
            if sum.opcode() == Opcode::Add
                && sum.ty().bits() == Some(64)
                && is_fixed(base)
                && !base.is_constant()
                && only_addresses(sum)
                && let Some(side) = (0..2).find(|&side| is_counter(sum.operand(side)))
                && let start = sum.operand(1 - side)
                && start.is_instruction()
                && is_fixed(start)
            {
                let builder = Builder::before(address);
                address.replace(builder.offset(
                    element,
                    builder.offset(element, base, start),
                    sum.operand(side),
                ));
            }
        }
    }
}

/// Whether nothing but addresses needs `sum`, as a check that stays would.
pub fn only_addresses(sum: Value) -> bool {
    let is_free = |user: Value| user.opcode() == Opcode::GetElementPtr || user.users().is_empty();
    sum.is_instruction() && sum.users().into_iter().all(is_free)
}
