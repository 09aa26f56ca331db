//! What holds of unsigned integers in every launch.

use std::cell::Cell;
use std::collections::HashSet;

use kernite_abi::{MAX_BLOCK_THREADS, intrinsic};

use super::comparisons::{Comparison, Sign};
use super::dominance::{Dominators, conditions_on_edge};
use crate::llvm::{Block, Opcode, Value};

/// How many instructions a value is followed through.
const DEPTH: usize = 5;

impl<'c> Dominators<'c> {
    /// The most that `value`, of up to 64 bits, can be in `block`.
    pub fn largest(&self, value: Value<'c>, block: Block<'c>) -> u64 {
        let own = self.bound(value, &self.conditions(block), DEPTH);
        // Each arm of a `match` may have checked it.
        let Some(join) = self.upwards(block).find(|it| it.predecessors().len() > 1) else {
            return own;
        };
        if value.is_instruction() && (value.block() == join || !self.is_available(value, join)) {
            return own;
        }
        let along = |from| self.bound(value, &self.conditions_along(from, join), 1);
        join.predecessors().into_iter().map(along).max().map_or(own, |most| most.min(own))
    }

    fn conditions_along(&self, from: Block<'c>, to: Block<'c>) -> Vec<(Value<'c>, bool)> {
        [self.conditions(from), conditions_on_edge(from, to)].concat()
    }

    fn bound(&self, value: Value<'c>, known: &[(Value<'c>, bool)], depth: usize) -> u64 {
        let Some(bits @ ..=64) = value.ty().bits() else { return u64::MAX };
        if let Some(number) = value.as_int() {
            return number as u64;
        }
        let limits = known.iter().filter_map(|&(condition, truth)| limit(value, condition, truth));
        let computed = (depth > 0).then(|| self.of_result(value, known, depth - 1)).flatten();
        limits.chain(computed).fold(u64::MAX >> (64 - bits), u64::min)
    }

    /// A bound that is past the type's says nothing, so wrapping needs no care.
    fn of_result(
        &self,
        value: Value<'c>,
        known: &[(Value<'c>, bool)],
        depth: usize,
    ) -> Option<u64> {
        let of = |index| self.bound(value.operand(index), known, depth);
        let constant = || value.operand(1).as_int().map(|it| it as u64);
        let along = |(way, from): (Value<'c>, Block<'c>)| {
            let known = self.conditions_along(from, value.block());
            // A count down is never more than its start.
            let counts_down = way.opcode() == Opcode::Add
                && (way.operand(0), way.operand(1).as_signed()) == (value, Some(-1))
                && is_positive(value, &known);
            if counts_down { 0 } else { self.bound(way, &known, depth / 2) }
        };
        match value.is_instruction().then(|| value.opcode())? {
            Opcode::ZExt | Opcode::Trunc | Opcode::UDiv => Some(of(0)),
            Opcode::Sub if value.cannot_wrap() => Some(of(0)),
            Opcode::Add if value.operand(1).as_signed() == Some(-1) => {
                of(0).checked_sub(1).filter(|_| is_positive(value.operand(0), known))
            }
            Opcode::Add | Opcode::Or | Opcode::Xor => of(0).checked_add(of(1)),
            Opcode::Mul => of(0).checked_mul(of(1)),
            Opcode::Shl => of(0).checked_mul(1_u64.checked_shl(constant()?.try_into().ok()?)?),
            Opcode::LShr => of(0).checked_shr(constant()?.try_into().ok()?),
            Opcode::URem => of(1).checked_sub(1),
            Opcode::And => Some(of(0).min(of(1))),
            Opcode::Select => Some(of(1).max(of(2))),
            Opcode::Phi => value.incoming().into_iter().map(along).max(),
            _ if value.is_call_to("llvm.umin.") => Some(of(0).min(of(1))),
            _ if value.is_call_to(&format!("{}thread_index_", intrinsic::PREFIX)) => {
                Some(MAX_BLOCK_THREADS as u64 - 1)
            }
            _ => None,
        }
    }
}

/// The least that `value` can be, which is 0 unless it is a choice among constants, as a pivot's row is.
pub fn least(value: Value) -> u64 {
    let (mut pending, mut seen, mut constants) = (vec![value], HashSet::new(), Vec::new());
    while let Some(way) = pending.pop() {
        match way.opcode() {
            _ if !seen.insert(way) => {}
            Opcode::Select => pending.extend(way.operands().skip(1)),
            Opcode::Phi => pending.extend(way.operands()),
            _ if let Some(number) = way.as_int() => constants.push(number as u64),
            _ => return 0,
        }
    }
    constants.into_iter().min().unwrap_or(0)
}

/// Whether one of the `known` conditions shows that `value` is not 0.
pub fn is_positive<'c>(value: Value<'c>, known: &[(Value<'c>, bool)]) -> bool {
    known.iter().any(|&(test, truth)| {
        let Some((asked, sign)) = test.comparison() else { return false };
        let (left, right) = (test.operand(0), test.operand(1));
        match if truth { asked } else { asked.negated() } {
            Comparison::Unequal => left == value && right.is_null(),
            Comparison::Greater => left == value && sign == Sign::Unsigned,
            Comparison::Less => right == value && sign == Sign::Unsigned,
            _ => false,
        }
    })
}

/// The most that `value` can be if `condition`, which compares it with a constant, has the value `truth`.
fn limit<'c>(value: Value<'c>, condition: Value<'c>, truth: bool) -> Option<u64> {
    let (comparison, Sign::Unsigned) = condition.comparison()? else { return None };
    let (left, constant) = (condition.operand(0), condition.operand(1).as_int()? as u64);
    let most = match if truth { comparison } else { comparison.negated() } {
        Comparison::Less => constant.checked_sub(1)?,
        Comparison::AtMost | Comparison::Equal => constant,
        _ => return None,
    };
    if left.opcode() == Opcode::Add && left.operand(0) == value {
        let added = left.operand(1).as_signed().filter(|&it| it < 0)?;
        return most.checked_add(added.unsigned_abs());
    }
    (left == value).then_some(most)
}

/// How many of the lowest bits of a counter are always zero.
pub fn trailing_zeros(value: Value) -> u32 {
    /// A depth would not do as the limit, since a `phi` can have hundreds of operands.
    const VISITS: usize = 256;

    fn count<'c>(value: Value<'c>, open: Option<Value<'c>>, visits: &Cell<usize>) -> u32 {
        let of = |operand, open| count(operand, open, visits);
        let constant = || value.operand(1).as_int();
        match value.opcode() {
            _ if let Some(number) = value.as_int() => number.trailing_zeros(),
            // What its loop adds to it decides.
            _ if open == Some(value) => u64::BITS,
            _ if visits.replace(visits.get() + 1) >= VISITS => 0,
            Opcode::Add | Opcode::Sub => of(value.operand(0), open).min(of(value.operand(1), open)),
            Opcode::And => constant().map_or(0, usize::trailing_zeros),
            Opcode::Phi => value.operands().map(|way| of(way, Some(value))).min().unwrap_or(0),
            _ => 0,
        }
    }
    count(value, None, &Cell::new(0))
}
