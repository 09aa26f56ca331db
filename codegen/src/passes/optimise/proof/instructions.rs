//! The steps that bound the result of each kind of instruction. The rest can give anything.
//!
//! Poison may be taken for any value, so a flag may be trusted or ignored. That is why `freeze` is among the rest.

use kernite_abi::intrinsic;
use kernite_abi::proof::Operation::{self, *};

use super::bounds::{Bounds, Scope};
use super::cursors::DISTANCE;
use super::floats::conversion_sign;
use super::steps::Id;
use crate::analysis::comparisons::{Comparison, Sign};
use crate::llvm::{Opcode, Value};

impl<'c> Bounds<'_, 'c> {
    pub(super) fn compute(&mut self, value: Value<'c>, scope: Scope) -> Id {
        let known = if let Some(constant) = value.as_signed() {
            Some(self.steps.constant(constant))
        } else if value.is_undefined() {
            Some(self.steps.constant(0))
        } else if !value.is_instruction() {
            self.parameter(value)
        } else if value.opcode() == Opcode::Load {
            self.argument(value)
        } else if value.is_call() {
            self.call(value, scope)
        } else {
            self.arithmetic(value, scope)
        };
        known.unwrap_or_else(|| self.steps.any())
    }

    fn parameter(&mut self, value: Value<'c>) -> Option<Id> {
        let [.., shared_bytes, threads] = self.entry.parameters()[..] else { return None };
        if value == shared_bytes {
            return Some(self.steps.push(SharedBytes, [0; 2]));
        }
        (value == threads).then(|| {
            let sides =
                (0..3).flat_map(|axis| [self.block_dim(axis), self.steps.push(GridDim, [axis, 0])]);
            let sides: Vec<_> = sides.collect();
            sides.into_iter().reduce(|a, b| self.steps.push(Multiply, [a, b]))
        })?
    }

    fn block_dim(&mut self, axis: u32) -> Id {
        match self.signature.block {
            Some(block) => self.steps.constant(block[axis as usize] as i64),
            None => self.steps.push(BlockDim, [axis, 0]),
        }
    }

    fn argument(&mut self, load: Value<'c>) -> Option<Id> {
        let fields = [load.operand(0).base_and_offset().1 as u32, load.ty().bits()? / 8];
        self.signature.is_argument(self.entry, load).then(|| self.steps.push(Argument, fields))
    }

    fn call(&mut self, call: Value<'c>, scope: Scope) -> Option<Id> {
        let name = call.callee().name();
        if let Some(sign) = conversion_sign(call) {
            return Some(self.converted(call, sign, scope));
        }
        if name == DISTANCE {
            let length = self.steps.push(Argument, [call.operand(1).as_int()? as u32, 8]);
            let fields = [self.steps.constant(0), length];
            return Some(self.steps.push(Either, fields));
        }
        if let Some((what, letter)) =
            name.strip_prefix(intrinsic::PREFIX).and_then(|it| it.rsplit_once('_'))
        {
            let axis = ["x", "y", "z"].iter().position(|&it| it == letter)? as u32;
            let size = match what {
                "thread_index" | "block_dim" => self.block_dim(axis),
                "block_index" | "grid_dim" => self.steps.push(GridDim, [axis, 0]),
                _ => return None,
            };
            if what.ends_with("dim") {
                return Some(size);
            }
            let (zero, last) = (self.steps.constant(0), self.with_constant(Add, size, -1));
            return Some(self.steps.push(Either, [zero, last]));
        }
        Some(match name.strip_prefix("llvm.")?.rsplit_once('.')?.0 {
            "umin" => self.apply(Min, call, scope, Sign::Unsigned),
            "umax" => self.apply(Max, call, scope, Sign::Unsigned),
            "smin" => self.apply(Min, call, scope, Sign::Signed),
            "smax" => self.apply(Max, call, scope, Sign::Signed),
            "abs" => self.magnitude(call.operand(0), scope),
            "usub.sat" => {
                let difference = self.apply(Subtract, call, scope, Sign::Unsigned);
                self.with_constant(Max, difference, 0)
            }
            "uadd.sat" => {
                let fields = [self.apply(Add, call, scope, Sign::Unsigned), self.largest(call)];
                self.steps.push(Min, fields)
            }
            "ctpop" | "ctlz" | "cttz" => {
                let ends = [0, call.ty().bits()?].map(|end| self.steps.constant(end.into()));
                self.steps.push(Either, ends)
            }
            _ => return None,
        })
    }

    fn arithmetic(&mut self, value: Value<'c>, scope: Scope) -> Option<Id> {
        let bits = value.ty().bits()?;
        let is_narrow = |operand: Value| operand.ty().bits().is_some_and(|bits| bits <= 64);
        Some(match value.opcode() {
            Opcode::Add | Opcode::Sub if let Some(id) = self.corrected(value, scope) => id,
            Opcode::Add => self.modular(Add, value, scope),
            Opcode::Or if value.is_disjoint_or() => self.modular(Add, value, scope),
            Opcode::Sub => self.difference(value, scope),
            Opcode::Mul => self.modular(Multiply, value, scope),
            Opcode::UDiv => self.apply(Divide, value, scope, Sign::Unsigned),
            Opcode::URem => self.apply(Remainder, value, scope, Sign::Unsigned),
            Opcode::SDiv => self.signed_quotient(value, scope),
            Opcode::SRem => self.signed_remainder(value, scope),
            Opcode::And if bits == 1 => self.apply(Min, value, scope, Sign::Unsigned),
            // A count of elements, as `bytes / size`, may have wrapped below the mask.
            Opcode::And
                if let Some(mask @ 0x1_0000_0000..) = value.operand(1).as_signed()
                    && mask.leading_zeros() + mask.trailing_ones() == u64::BITS =>
            {
                let masked = self.of(value.operand(0), scope);
                self.steps.push(Unsigned, [masked, mask.trailing_ones()])
            }
            Opcode::And => self.apply(And, value, scope, Sign::Unsigned),
            Opcode::Or => self.apply(Or, value, scope, Sign::Unsigned),
            Opcode::Xor if value.operand(1).as_signed() == Some(-1) => {
                let fields = [self.steps.constant(-1), self.of(value.operand(0), scope)];
                self.steps.push(Subtract, fields)
            }
            Opcode::Xor => {
                let fields = [self.steps.constant(0), self.apply(Or, value, scope, Sign::Unsigned)];
                self.steps.push(Either, fields)
            }
            Opcode::Shl if value.operand(1).is_constant() => {
                let fields = [self.of(value.operand(0), scope), self.power_of_two(value)];
                self.steps.push(Multiply, fields)
            }
            Opcode::LShr => {
                let shifted = self.read(value.operand(0), scope, Sign::Unsigned);
                let fields = [shifted, self.power_of_two(value)];
                self.steps.push(Divide, fields)
            }
            Opcode::AShr => {
                let divisor = self.power_of_two(value);
                self.floor_quotient(value.operand(0), divisor, scope)
            }
            Opcode::Trunc => self.of(value.operand(0), scope),
            Opcode::ZExt => self.read(value.operand(0), scope, Sign::Unsigned),
            Opcode::SExt => self.read(value.operand(0), scope, Sign::Signed),
            Opcode::ICmp if is_narrow(value.operand(0)) => self.comparison(value, scope)?,
            Opcode::Select if bits == 1 => self
                .choice(value, scope, |bounds, way, scope| bounds.read(way, scope, Sign::Unsigned)),
            Opcode::Select => self.choice(value, scope, Self::of),
            Opcode::ExtractValue => self.checked(value, scope)?,
            _ => return None,
        })
    }

    /// What a `shift` multiplies or divides by.
    fn power_of_two(&mut self, shift: Value<'c>) -> Id {
        let Some(amount @ ..64) = shift.operand(1).as_int() else {
            let ends = [self.steps.constant(1), self.largest(shift)];
            return self.steps.push(Either, ends);
        };
        let bits = self.steps.constant(1 << amount);
        if amount < 63 { bits } else { self.steps.push(Unsigned, [bits, 64]) }
    }

    /// A number plus or minus a term that its own test chooses, as at a periodic edge.
    fn corrected(&mut self, value: Value<'c>, scope: Scope) -> Option<Id> {
        let is_correction = |&side: &usize| {
            let (term, number) = (value.operand(side), value.operand(1 - side));
            term.opcode() == Opcode::Select
                && term.operand(0).opcode() == Opcode::ICmp
                && term.operand(0).operands().any(|it| it == number && !it.is_constant())
        };
        let side = (0..2).find(is_correction)?;
        let operation = if value.opcode() == Opcode::Add { Add } else { Subtract };
        Some(self.choice(value.operand(side), scope, |bounds, way, scope| {
            let mut operands = [0, 1].map(|it| value.operand(it));
            operands[side] = way;
            let fields = operands.map(|it| bounds.of(it, scope));
            bounds.steps.push(operation, fields)
        }))
    }

    fn difference(&mut self, value: Value<'c>, scope: Scope) -> Id {
        // A binary search takes half of its size from that size.
        let taken = value.operand(1);
        let is_part = matches!(taken.opcode(), Opcode::LShr | Opcode::UDiv | Opcode::URem)
            && taken.operand(0) == value.operand(0);
        let mut id = if value.cannot_wrap() || is_part {
            let difference = self.apply(Subtract, value, scope, Sign::Unsigned);
            self.with_constant(Max, difference, 0)
        } else {
            self.modular(Subtract, value, scope)
        };
        if self.are_unequal([0, 1].map(|side| value.operand(side)), scope) {
            id = self.with_constant(Unlike, id, 0);
        }
        id
    }

    fn comparison(&mut self, value: Value<'c>, scope: Scope) -> Option<Id> {
        let (comparison, sign) = value.comparison()?;
        let [a, b] = [0, 1].map(|side| self.read(value.operand(side), scope, sign));
        let asked = match comparison {
            Comparison::Less | Comparison::AtLeast => self.steps.push(Less, [a, b]),
            Comparison::Greater | Comparison::AtMost => self.steps.push(Less, [b, a]),
            Comparison::Equal | Comparison::Unequal => self.steps.push(Equal, [a, b]),
        };
        let is_plain =
            matches!(comparison, Comparison::Less | Comparison::Greater | Comparison::Equal);
        Some(if is_plain { asked } else { self.with_constant(Equal, asked, 0) })
    }

    /// `result` gets each way of `select`, and what is known if that is taken.
    fn choice(
        &mut self,
        select: Value<'c>,
        scope: Scope,
        result: impl Fn(&mut Self, Value<'c>, Scope) -> Id,
    ) -> Id {
        let condition = select.operand(0);
        let yes = self.read(condition, scope, Sign::Unsigned);
        let no = self.with_constant(Equal, yes, 0);
        let ways = [(1, true, yes), (2, false, no)].map(|(operand, truth, is_taken)| {
            let scope = self.given(condition, truth, scope);
            let way = result(self, select.operand(operand), scope);
            self.steps.push(When, [way, is_taken])
        });
        self.steps.push(Either, ways)
    }

    /// The result of an unsigned operation that reports overflow, or that report.
    fn checked(&mut self, field: Value<'c>, scope: Scope) -> Option<Id> {
        let call = Some(field.operand(0)).filter(|it| it.is_call())?;
        let operation = match call.callee().name().split_once(".with.overflow.i")? {
            ("llvm.uadd", "32" | "64") => Add,
            ("llvm.umul", "32" | "64") => Multiply,
            _ => return None,
        };
        if field.ty().bits() != Some(1) {
            return Some(self.modular(operation, call, scope));
        }
        // A product too large to bound is only known modulo the width, so its operands decide.
        let [a, b] = [0, 1].map(|side| self.read(call.operand(side), scope, Sign::Unsigned));
        let largest = self.largest(call.operand(0));
        let room = self.steps.push(if operation == Add { Subtract } else { Divide }, [largest, b]);
        Some(self.steps.push(Less, [room, a]))
    }

    /// An operation on the first two operands of `value` whose low bits depend on theirs alone.
    fn modular(&mut self, operation: Operation, value: Value<'c>, scope: Scope) -> Id {
        let fields = [0, 1].map(|side| self.of(value.operand(side), scope));
        self.steps.push(operation, fields)
    }

    fn apply(&mut self, operation: Operation, value: Value<'c>, scope: Scope, sign: Sign) -> Id {
        let fields = [0, 1].map(|side| self.read(value.operand(side), scope, sign));
        self.steps.push(operation, fields)
    }

    pub(super) fn with_constant(&mut self, operation: Operation, id: Id, constant: i64) -> Id {
        let constant = self.steps.constant(constant);
        self.steps.push(operation, [id, constant])
    }

    /// The largest unsigned number of `value`'s type.
    pub(super) fn largest(&mut self, value: Value<'c>) -> Id {
        let all_ones = self.steps.constant(-1);
        self.steps.push(Unsigned, [all_ones, value.ty().bits().expect("it is an integer")])
    }
}
