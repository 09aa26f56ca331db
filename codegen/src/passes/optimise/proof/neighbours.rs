//! Takes the constant out of a buffer's index, so that neighbours such as `x - 1` and `x + 1` share one address.
//!
//! Once the sum has 32 bits, the back end can do that only for some signs, and in 64 bits.

use super::Signature;
use super::rows::only_addresses;
use crate::analysis::loops::gains::base;
use crate::llvm::{Builder, Opcode, Value};

/// How many sums a constant is looked for in.
const DEPTH: usize = 3;

pub fn share_addresses<'c>(entry: Value<'c>, signature: &Signature) {
    for address in entry.instructions() {
        if address.opcode() == Opcode::GetElementPtr
            && address.operand_count() == 2
            && address.operand(1).ty().bits() == Some(64)
            && signature.buffer(entry, base(address)).is_some()
            && only_addresses(address.operand(1))
            && let builder = Builder::before(address)
            && let Some((rest, constant)) = split(&builder, address.operand(1), DEPTH)
        {
            let element = address.indexing().0;
            let middle = builder.offset(element, address.operand(0), rest);
            address.replace(builder.offset(element, middle, constant));
        }
    }
}

/// `sum` without a small constant among its terms, and that constant.
fn split<'c>(
    builder: &Builder<'c>,
    sum: Value<'c>,
    depth: usize,
) -> Option<(Value<'c>, Value<'c>)> {
    if depth == 0 || !(sum.opcode() == Opcode::Add || sum.is_disjoint_or()) {
        return None;
    }
    let (left, right) = (sum.operand(0), sum.operand(1));
    if right.as_signed().is_some_and(|it| i16::try_from(it).is_ok()) {
        return Some((left, right));
    }
    [(left, right), (right, left)].into_iter().find_map(|(term, other)| {
        let (rest, constant) = split(builder, term, depth - 1)?;
        Some((builder.binary(Opcode::Add, rest, other), constant))
    })
}
