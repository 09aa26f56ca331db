//! Takes the constant out of a buffer's index, so that neighbours such as `x - 1` and `x + 1` share one address.
//!
//! Once the sum has 32 bits, the back end can do that only for some signs, and in 64 bits.

use std::collections::HashMap;

use super::Signature;
use super::rows::only_addresses;
use crate::analysis::dominance::Dominators;
use crate::analysis::flow::Flow;
use crate::analysis::loops::gains::base;
use crate::analysis::polynomials::Polynomials;
use crate::llvm::{Builder, Module, Opcode, Value};

/// How many sums a constant is looked for in.
const DEPTH: usize = 3;

/// An instruction holds an offset of up to so many bytes.
const FARTHEST: u64 = 1 << 20;

pub fn share_addresses<'c>(module: &Module<'c>, entry: Value<'c>, signature: &Signature) {
    reuse_earlier(module, entry, signature);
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

/// Has an access start from the address of an earlier one, if they differ by a constant. Equal ones can then be merged.
fn reuse_earlier<'c>(module: &Module<'c>, entry: Value<'c>, signature: &Signature) {
    let (flow, mut polynomials) = (Flow::new(entry), Polynomials::new(module));
    let (dominators, mut firsts) = (Dominators::new(&flow), HashMap::<_, Vec<_>>::new());
    for &block in &flow.order {
        let mut accesses = block.instructions();
        accesses.retain(|it| matches!(it.opcode(), Opcode::Load | Opcode::Store));
        for access in accesses {
            let address = access.operand(access.pointer_index());
            if signature.buffer(entry, base(address)).is_none() {
                continue;
            }
            let (varying, offset) = polynomials.of(address).split();
            let alike = firsts.entry((varying, flow.headers(block))).or_default();
            // An address that has been used is no poison.
            let earlier = alike.iter().find(|&&(first, _, start): &&(Value, _, i64)| {
                dominators.is_available(first, block) && offset.abs_diff(start) < FARTHEST
            });
            match earlier {
                Some(&(_, first, start)) => {
                    let reused = Builder::before(access).past(first, (offset - start) as usize);
                    access.set_operand(access.pointer_index(), reused);
                }
                None => alike.push((access, address, offset)),
            }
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
