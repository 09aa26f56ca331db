//! Bounds the operations that read a sign, as a stencil's `rem_euclid` and `unsigned_abs` do.

use kernite_abi::proof::Operation::*;

use super::bounds::{Bounds, Scope};
use super::steps::Id;
use crate::analysis::comparisons::Sign;
use crate::llvm::Value;

impl<'c> Bounds<'_, 'c> {
    pub(super) fn magnitude(&mut self, value: Value<'c>, scope: Scope) -> Id {
        self.by_sign(value, scope, |_, magnitude, _| magnitude)
    }

    pub(super) fn signed_quotient(&mut self, division: Value<'c>, scope: Scope) -> Id {
        self.by_sign(division.operand(0), scope, |bounds, dividend, is_negative| {
            bounds.by_sign(division.operand(1), scope, |bounds, divisor, turns_sign| {
                let quotient = bounds.steps.push(Divide, [dividend, divisor]);
                bounds.negated_if(quotient, is_negative != turns_sign)
            })
        })
    }

    pub(super) fn signed_remainder(&mut self, division: Value<'c>, scope: Scope) -> Id {
        let divisor = self.magnitude(division.operand(1), scope);
        self.by_sign(division.operand(0), scope, |bounds, dividend, is_negative| {
            let remainder = bounds.steps.push(Remainder, [dividend, divisor]);
            bounds.negated_if(remainder, is_negative)
        })
    }

    /// `value / divisor`, rounded down.
    pub(super) fn floor_quotient(&mut self, value: Value<'c>, divisor: Id, scope: Scope) -> Id {
        self.by_sign(value, scope, |bounds, mut dividend, is_negative| {
            if is_negative {
                let margin = bounds.with_constant(Add, divisor, -1);
                dividend = bounds.steps.push(Add, [dividend, margin]);
            }
            let quotient = bounds.steps.push(Divide, [dividend, divisor]);
            bounds.negated_if(quotient, is_negative)
        })
    }

    pub(super) fn negated_if(&mut self, id: Id, is_negative: bool) -> Id {
        if is_negative { self.with_constant(Multiply, id, -1) } else { id }
    }

    /// `result` gets the magnitudes of the values with each sign, and whether those are the negative ones.
    fn by_sign(
        &mut self,
        value: Value<'c>,
        scope: Scope,
        result: impl Fn(&mut Self, Id, bool) -> Id,
    ) -> Id {
        let whole = self.read(value, scope, Sign::Signed);
        let ways = [false, true].map(|is_negative| {
            let turned = self.negated_if(whole, is_negative);
            let magnitude = self.with_constant(AtLeast, turned, is_negative.into());
            // The step shows that a uniform value takes one way.
            let own = result(self, magnitude, is_negative);
            self.with_constant(When, own, 1)
        });
        self.steps.push(Either, ways)
    }
}
