//! Bounds an index that comes from a float, by the clamps and the tests that the float has passed.
//!
//! A float's bound holds every value of it but a NaN, and is not taken modulo anything.

use inkwell::FloatPredicate::*;
use inkwell::values::FloatValue;
use kernite_abi::proof::Operation::{self, *};

use super::bounds::{Bounds, Scope};
use super::steps::Id;
use crate::analysis::comparisons::Sign;
use crate::llvm::{BasicValue, Opcode, Value};

/// None of these takes a float past an integer.
const ROUNDINGS: [&str; 7] = ["floor", "ceil", "trunc", "round", "roundeven", "rint", "nearbyint"];

/// How many instructions a float is followed through.
const DEPTH: usize = 6;

/// An `f32` holds each integer up to this.
const EXACT: i64 = 1 << 24;

/// How `value` reads its result, if it is Rust's `as` from a float to an integer.
pub fn conversion_sign(value: Value) -> Option<Sign> {
    let is = |name| value.is_call_to(name) && value.ty().is_int_type();
    is("llvm.fptoui.sat.")
        .then_some(Sign::Unsigned)
        .or(is("llvm.fptosi.sat.").then_some(Sign::Signed))
}

impl<'c> Bounds<'_, 'c> {
    pub(super) fn converted(&mut self, conversion: Value<'c>, sign: Sign, scope: Scope) -> Id {
        let float = self.of_float(conversion.operand(0), scope, DEPTH);
        let unused = 64 - conversion.ty().bits().expect("it gives an integer");
        let [least, most] = match sign {
            Sign::Signed => [i64::MIN, i64::MAX].map(|end| self.steps.constant(end >> unused)),
            Sign::Unsigned => [self.steps.constant(0), self.largest(conversion)],
        };
        let raised = self.steps.push(Max, [float, least]);
        let saturated = self.steps.push(Min, [raised, most]);
        // A NaN gives 0.
        self.with_constant(Either, saturated, 0)
    }

    /// What follows for each operand of `test`, which compares floats, if it has the value `truth`.
    pub(super) fn float_limits(
        &mut self,
        test: Value<'c>,
        truth: bool,
        scope: Scope,
    ) -> Vec<(Value<'c>, Operation, Id)> {
        let is_ascending = match test.as_instruction().get_fcmp_predicate() {
            Some(OLT | OLE | ULT | ULE) => truth,
            Some(OGT | OGE | UGT | UGE) => !truth,
            _ => return Vec::new(),
        };
        let [low, high] = [!is_ascending, is_ascending].map(|side| test.operand(side.into()));
        let limits = [(low, AtMost, high), (high, AtLeast, low)].into_iter();
        let limits = limits.filter(|(value, ..)| !value.is_constant());
        limits
            .filter_map(|(value, way, other)| Some((value, way, self.finite(other, scope)?)))
            .collect()
    }

    fn of_float(&mut self, value: Value<'c>, scope: Scope, depth: usize) -> Id {
        let computed = self.finite(value, scope).or_else(|| {
            self.of_float_result(
                value,
                scope,
                depth.checked_sub(1).filter(|_| value.is_instruction())?,
            )
        });
        let id = computed.unwrap_or_else(|| {
            // These stand for all that is further out, and no finite bound is as far.
            let root = self.steps.constant(1 << 40);
            let ends = [-1, 1].map(|sign| self.with_constant(Multiply, root, sign << 40));
            self.steps.push(Either, ends)
        });
        let limits = Vec::from_iter(self.limits(value, scope));
        limits.into_iter().fold(id, |id, (way, bound)| self.steps.push(way, [id, bound]))
    }

    fn of_float_result(&mut self, value: Value<'c>, scope: Scope, depth: usize) -> Option<Id> {
        let is_named =
            |names: &[&str]| names.iter().any(|name| value.is_call_to(&format!("llvm.{name}.")));
        let extreme = match value.opcode() {
            Opcode::Select => {
                let ways = [(1, true), (2, false)].map(|(way, truth)| {
                    let scope = self.given(value.operand(0), truth, scope);
                    self.of_float(value.operand(way), scope, depth)
                });
                return Some(self.steps.push(Either, ways));
            }
            _ if is_named(&ROUNDINGS) => {
                return Some(self.of_float(value.operand(0), scope, depth));
            }
            _ if is_named(&["minnum", "minimum", "minimumnum"]) => Min,
            _ if is_named(&["maxnum", "maximum", "maximumnum"]) => Max,
            _ => return None,
        };
        let sides = [0, 1].map(|side| self.of_float(value.operand(side), scope, depth));
        let mut id = self.steps.push(extreme, sides);
        // Beside a NaN, either may be the result.
        for side in [0, 1] {
            if self.finite(value.operand(1 - side), scope).is_none() {
                id = self.steps.push(Either, [id, sides[side]]);
            }
        }
        Some(id)
    }

    /// The bound of a constant, of a converted integer or of their sum, none of which is a NaN.
    fn finite(&mut self, value: Value<'c>, scope: Scope) -> Option<Id> {
        [32, 64].into_iter().find(|&bits| value.ty().is_float(bits))?;
        if value.is_constant() {
            let (number, _) =
                FloatValue::try_from(value.as_basic_value_enum()).ok()?.get_constant()?;
            let number = Some(number).filter(|it| it.abs() < i64::MAX as f64)?;
            let ends = [number.floor(), number.ceil()].map(|end| self.steps.constant(end as i64));
            return Some(self.steps.push(Either, ends));
        }
        let exact = match value.opcode() {
            Opcode::UIToFP | Opcode::SIToFP => {
                let whole = Some(value.operand(0)).filter(|it| it.ty().bits() <= Some(64))?;
                let is_signed = value.opcode() == Opcode::SIToFP;
                self.read(whole, scope, if is_signed { Sign::Signed } else { Sign::Unsigned })
            }
            Opcode::FAdd
                if matches!(value.operand(0).opcode(), Opcode::UIToFP | Opcode::SIToFP) =>
            {
                let step = Some(value.operand(1)).filter(|it| it.is_constant())?;
                let terms = [self.finite(value.operand(0), scope)?, self.finite(step, scope)?];
                self.steps.push(Add, terms)
            }
            _ => return None,
        };
        let negated = self.negated_if(exact, true);
        let magnitude = self.steps.push(Max, [exact, negated]);
        let magnitude = self.with_constant(Max, magnitude, 0);
        let error = self.with_constant(Divide, magnitude, EXACT);
        let ends = [Subtract, Add].map(|way| self.steps.push(way, [exact, error]));
        Some(self.steps.push(Either, ends))
    }
}
