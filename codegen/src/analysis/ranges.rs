//! What holds of unsigned integers in every launch.

use std::cell::Cell;
use std::collections::{HashMap, HashSet};

use kernite_abi::{MAX_BLOCK_THREADS, intrinsic};

use super::comparisons::{Comparison, Sign};
use super::dominance::{Dominators, conditions_on_edge, implied};
use crate::llvm::{Block, Opcode, Value};

/// How many instructions a value is followed through.
const DEPTH: usize = 5;

impl<'c> Dominators<'c> {
    /// The most that `value`, of up to 64 bits, can be in `block`.
    pub fn largest(&self, value: Value<'c>, block: Block<'c>) -> u64 {
        let (conditions, ceilings) = (&self.conditions(block), &HashMap::new());
        let known = Known { dominators: self, conditions, ceilings };
        let own = known.bound(value, DEPTH);
        // Each arm of a `match` may have checked it.
        let Some(join) = self.upwards(block).find(|it| it.predecessors().len() > 1) else {
            return own;
        };
        if value.is_instruction() && (value.block() == join || !self.is_available(value, join)) {
            return own;
        }
        let along = |from| {
            Known { conditions: &self.conditions_along(from, join), ..known }.bound(value, 1)
        };
        join.predecessors().into_iter().map(along).max().map_or(own, |most| most.min(own))
    }

    fn conditions_along(&self, from: Block<'c>, to: Block<'c>) -> Vec<(Value<'c>, bool)> {
        [self.conditions(from), conditions_on_edge(from, to)].concat()
    }
}

/// What holds at one place.
#[derive(Clone, Copy)]
pub(super) struct Known<'a, 'c> {
    pub dominators: &'a Dominators<'c>,
    pub conditions: &'a [(Value<'c>, bool)],
    /// The most that some values are anywhere.
    pub ceilings: &'a HashMap<Value<'c>, u64>,
}

impl<'c> Known<'_, 'c> {
    /// The most that `value` can be, by no more than `depth` instructions before it.
    pub fn bound(self, value: Value<'c>, depth: usize) -> u64 {
        let Some(bits @ ..=64) = value.ty().bits() else { return u64::MAX };
        if let Some(number) = value.as_int().or(value.is_undefined().then_some(0)) {
            return number as u64;
        }
        let limits = self.conditions.iter().filter_map(|&(it, truth)| limit(value, it, truth));
        let ceiling = self.ceilings.get(&value).copied();
        // A choice is no smaller here than anywhere.
        let is_settled =
            ceiling.is_some() && matches!(value.opcode(), Opcode::Phi | Opcode::Select);
        let computed = depth
            .checked_sub(1)
            .filter(|_| !is_settled)
            .and_then(|depth| self.result(value, depth));
        let all = limits.chain(computed).chain(ceiling);
        let most = all.fold(u64::MAX >> (64 - bits), u64::min);
        // A count ends when it is equal to its end.
        let differs = |&(test, truth): &(Value<'c>, bool)| {
            let asked = if truth { Comparison::Unequal } else { Comparison::Equal };
            test.comparison().is_some_and(|it| it.0 == asked)
                && (test.operand(0), test.operand(1).as_int()) == (value, Some(most as usize))
        };
        most.saturating_sub(self.conditions.iter().any(differs).into())
    }

    /// The same by its instruction alone. A bound that is past the type's says nothing, so wrapping needs no care.
    pub fn result(self, value: Value<'c>, depth: usize) -> Option<u64> {
        let (of, known) = (|index| self.bound(value.operand(index), depth), self.conditions);
        let constant = || value.operand(1).as_int().map(|it| it as u64);
        let along = |(way, from): (Value<'c>, Block<'c>)| {
            let conditions = &self.dominators.conditions_along(from, value.block());
            // A count down is never more than its start.
            let counts_down = way.opcode() == Opcode::Add
                && (way.operand(0), way.operand(1).as_signed()) == (value, Some(-1))
                && is_positive(value, conditions);
            if counts_down { 0 } else { Known { conditions, ..self }.bound(way, depth / 2) }
        };
        let chosen = |(way, truth): (usize, bool)| {
            let own = value.operand(way);
            // The search for a pivot is a long chain of choices between a constant and the best so far.
            if own.opcode() == Opcode::Select && value.operand(3 - way).is_constant() {
                return self.bound(own, depth + 1);
            }
            let conditions = &[known, &implied(value.operand(0), truth)].concat();
            Known { conditions, ..self }.bound(own, depth)
        };
        match value.is_instruction().then(|| value.opcode())? {
            Opcode::ZExt | Opcode::Trunc | Opcode::UDiv => Some(of(0)),
            Opcode::Sub if value.cannot_wrap() => Some(of(0)),
            Opcode::Add if value.operand(1).as_signed() == Some(-1) => {
                is_positive(value.operand(0), known).then(|| of(0).saturating_sub(1))
            }
            Opcode::Add | Opcode::Or | Opcode::Xor => of(0).checked_add(of(1)),
            Opcode::Mul => of(0).checked_mul(of(1)),
            Opcode::Shl => of(0).checked_mul(1_u64.checked_shl(constant()?.try_into().ok()?)?),
            Opcode::LShr => of(0).checked_shr(constant()?.try_into().ok()?),
            Opcode::URem => Some(of(1).saturating_sub(1)),
            Opcode::And => Some(of(0).min(of(1))),
            Opcode::Select => [(1, true), (2, false)].map(chosen).into_iter().max(),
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
