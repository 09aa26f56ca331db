//! Has the host invert each divisor that all threads share, as in `index / width`.
//!
//! No GPU divides. Each thread would spend twenty instructions on it, most of them on the reciprocal.

use std::collections::HashMap;

use kernite_abi::proof::{Operation, RECIPROCAL_BITS};

use super::bounds::Bounds;
use super::narrow::division_sign;
use super::sample::Sample;
use super::steps::Id;
use crate::analysis::comparisons::Sign;
use crate::kernel::RECIPROCAL;
use crate::llvm::{Builder, Module, Opcode, Value};
use crate::transforms::edits::mark_pure;

/// Each division, with the step that gives its divisor.
pub struct Divisions<'c>(Vec<(Value<'c>, Id)>);

impl<'c> Divisions<'c> {
    pub fn find(entry: Value<'c>, bounds: &mut Bounds<'_, 'c>) -> Self {
        let mut all = entry.instructions();
        all.retain(|it| {
            division_sign(*it).is_some()
                && matches!(it.ty().bits(), Some(32 | 64))
                && !it.operand(1).is_constant()
        });
        let with_divisor = |it: Value<'c>| Some((it, bounds.uniform(it.operand(1), it.block())?));
        Self(all.into_iter().filter_map(with_divisor).collect())
    }

    /// Rewrites those of 32 bits, for up to `most` divisors, and returns how many those are.
    /// `narrowed` gives the division that has taken the place of a wider one.
    pub fn invert(
        self,
        module: &Module<'c>,
        sample: &mut Sample,
        most: usize,
        narrowed: &HashMap<Value<'c>, Value<'c>>,
    ) -> usize {
        let mut divisors = Vec::new();
        for (division, divisor) in self.0 {
            let division = *narrowed.get(&division).unwrap_or(&division);
            if division.ty().bits() != Some(32) {
                continue;
            }
            let slot = divisors.iter().position(|&it| it == divisor).unwrap_or(divisors.len());
            if slot == divisors.len() && slot < most && sample.has_divisor(divisor) {
                let step = sample.steps.push(Operation::Divisor, [divisor, slot as u32]);
                sample.steps.adopted.push(step);
                divisors.push(divisor);
            }
            if slot < divisors.len() {
                division.replace(multiply(module, division, slot));
            }
        }
        divisors.len()
    }
}

fn multiply<'c>(module: &Module<'c>, division: Value<'c>, slot: usize) -> Value<'c> {
    use Opcode::*;
    let (builder, word, long) = (Builder::before(division), division.ty(), module.context.int(64));
    let getter = module.declare(RECIPROCAL, word.function(&[word]));
    mark_pure(getter);
    let dividend = builder.freeze(division.operand(0));
    let sign = match division_sign(division) {
        Some(Sign::Signed) => builder.binary(AShr, dividend, word.constant(31)),
        _ => word.zero(),
    };
    let with_sign = |it| builder.binary(Sub, builder.binary(Xor, it, sign), sign);
    let magnitude = with_sign(dividend);
    let [low, high] = [2 * slot, 2 * slot + 1].map(|half| {
        let factors = [magnitude, builder.call(getter, &[word.constant(half)])];
        let [a, b] = factors.map(|it| builder.cast(ZExt, it, long));
        builder.binary(Mul, a, b)
    });
    let sum = builder.binary(Add, high, builder.binary(LShr, low, long.constant(32)));
    let shifted = builder.binary(LShr, sum, long.constant(RECIPROCAL_BITS as usize - 32));
    let quotient = with_sign(builder.cast(Trunc, shifted, word));
    match division.opcode() {
        UDiv | SDiv => quotient,
        _ => builder.binary(Sub, dividend, builder.binary(Mul, quotient, division.operand(1))),
    }
}
