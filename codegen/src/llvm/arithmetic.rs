//! Making and reading arithmetic and comparisons.

use llvm_sys::LLVMIntPredicate as Predicate;
use llvm_sys::core::*;

use super::{Builder, FastMath, Opcode, Type, UNNAMED, Value};

/// What a comparison asks of its left operand.
#[derive(Clone, Copy, PartialEq)]
pub enum Comparison {
    Less,
    AtMost,
    Equal,
    Unequal,
    AtLeast,
    Greater,
}

/// How an integer's highest bit is read.
#[derive(Clone, Copy, PartialEq)]
pub enum Sign {
    Unsigned,
    Signed,
}

const PREDICATES: [(Predicate, Comparison, Sign); 10] = [
    (Predicate::LLVMIntULT, Comparison::Less, Sign::Unsigned),
    (Predicate::LLVMIntULE, Comparison::AtMost, Sign::Unsigned),
    (Predicate::LLVMIntEQ, Comparison::Equal, Sign::Unsigned),
    (Predicate::LLVMIntNE, Comparison::Unequal, Sign::Unsigned),
    (Predicate::LLVMIntUGE, Comparison::AtLeast, Sign::Unsigned),
    (Predicate::LLVMIntUGT, Comparison::Greater, Sign::Unsigned),
    (Predicate::LLVMIntSLT, Comparison::Less, Sign::Signed),
    (Predicate::LLVMIntSLE, Comparison::AtMost, Sign::Signed),
    (Predicate::LLVMIntSGE, Comparison::AtLeast, Sign::Signed),
    (Predicate::LLVMIntSGT, Comparison::Greater, Sign::Signed),
];

impl Comparison {
    pub fn negated(self) -> Self {
        match self {
            Self::Less => Self::AtLeast,
            Self::AtMost => Self::Greater,
            Self::Equal => Self::Unequal,
            Self::Unequal => Self::Equal,
            Self::AtLeast => Self::Less,
            Self::Greater => Self::AtMost,
        }
    }

    /// What it asks of its right operand.
    pub fn swapped(self) -> Self {
        match self {
            Self::Less => Self::Greater,
            Self::AtMost => Self::AtLeast,
            Self::Equal | Self::Unequal => self,
            Self::AtLeast => Self::AtMost,
            Self::Greater => Self::Less,
        }
    }
}

impl<'c> Builder<'c> {
    /// Wraps round.
    pub fn add(&self, a: Value<'c>, b: Value<'c>) -> Value<'c> {
        Value::new(ffi!(LLVMBuildAdd(self.raw, a.raw, b.raw, UNNAMED)))
    }

    /// A product of floats, which never fuses.
    pub fn rounded_product(&self, a: Value<'c>, b: Value<'c>) -> Value<'c> {
        Value::new(ffi!(LLVMBuildFMul(self.raw, a.raw, b.raw, UNNAMED)))
    }

    /// A product of floats, which may fuse with an addition.
    pub fn product(&self, a: Value<'c>, b: Value<'c>) -> Value<'c> {
        let product = self.rounded_product(a, b);
        if product.is_instruction() {
            product.allow(FastMath::Contract);
        }
        product
    }

    pub fn negate(&self, float: Value<'c>) -> Value<'c> {
        Value::new(ffi!(LLVMBuildFNeg(self.raw, float.raw, UNNAMED)))
    }

    /// `a < b`, without a sign.
    pub fn less(&self, a: Value<'c>, b: Value<'c>) -> Value<'c> {
        Value::new(ffi!(LLVMBuildICmp(self.raw, Predicate::LLVMIntULT, a.raw, b.raw, UNNAMED)))
    }

    /// The binary operation of `model`, on other operands. It keeps only that an `or` is disjoint.
    pub fn operation_like(&self, model: Value<'c>, a: Value<'c>, b: Value<'c>) -> Value<'c> {
        let opcode = ffi!(LLVMGetInstructionOpcode(model.raw));
        let raw = ffi!(LLVMBuildBinOp(self.raw, opcode, a.raw, b.raw, UNNAMED));
        if model.is_disjoint_or() {
            ffi!(LLVMSetIsDisjoint(raw, 1));
        }
        Value::new(raw)
    }

    pub fn truncate(&self, value: Value<'c>, ty: Type<'c>) -> Value<'c> {
        Value::new(ffi!(LLVMBuildTrunc(self.raw, value.raw, ty.raw, UNNAMED)))
    }

    pub fn sign_extend(&self, value: Value<'c>, ty: Type<'c>) -> Value<'c> {
        Value::new(ffi!(LLVMBuildSExt(self.raw, value.raw, ty.raw, UNNAMED)))
    }

    /// Extends or truncates an integer, or leaves it as it is.
    pub fn cast_integer(&self, value: Value<'c>, ty: Type<'c>, sign: Sign) -> Value<'c> {
        let is_signed = (sign == Sign::Signed).into();
        Value::new(ffi!(LLVMBuildIntCast2(self.raw, value.raw, ty.raw, is_signed, UNNAMED)))
    }

    /// The same bits, as another type.
    pub fn reinterpret(&self, value: Value<'c>, ty: Type<'c>) -> Value<'c> {
        Value::new(ffi!(LLVMBuildBitCast(self.raw, value.raw, ty.raw, UNNAMED)))
    }

    /// An operation on two numbers, which promises nothing.
    pub fn binary(&self, opcode: Opcode, a: Value<'c>, b: Value<'c>) -> Value<'c> {
        Value::new(ffi!(LLVMBuildBinOp(self.raw, opcode.known(), a.raw, b.raw, UNNAMED)))
    }

    /// Truncates `value`, or extends it with zeros.
    pub fn resize(&self, value: Value<'c>, ty: Type<'c>) -> Value<'c> {
        self.cast_integer(value, ty, Sign::Unsigned)
    }

    /// Whether the highest bit of `value` is clear.
    pub fn is_small(&self, value: Value<'c>) -> Value<'c> {
        let (predicate, zero) = (Predicate::LLVMIntSGE, value.ty().zero());
        Value::new(ffi!(LLVMBuildICmp(self.raw, predicate, value.raw, zero.raw, UNNAMED)))
    }

    pub fn select(&self, condition: Value<'c>, yes: Value<'c>, no: Value<'c>) -> Value<'c> {
        Value::new(ffi!(LLVMBuildSelect(self.raw, condition.raw, yes.raw, no.raw, UNNAMED)))
    }

    pub fn not(&self, value: Value<'c>) -> Value<'c> {
        Value::new(ffi!(LLVMBuildNot(self.raw, value.raw, UNNAMED)))
    }

    /// `a && b`: if `a` is false, `b` may be poison.
    pub fn both(&self, a: Value<'c>, b: Value<'c>) -> Value<'c> {
        self.select(a, b, a.ty().zero())
    }

    /// `a || b`: if `a` is true, `b` may be poison.
    pub fn either(&self, a: Value<'c>, b: Value<'c>) -> Value<'c> {
        self.select(a, a.ty().constant(1), b)
    }
}

impl Value<'_> {
    /// What this value asks of its two operands, if it compares integers or pointers.
    pub fn comparison(self) -> Option<(Comparison, Sign)> {
        let own = (self.opcode() == Opcode::ICmp).then(|| ffi!(LLVMGetICmpPredicate(self.raw)))?;
        let mut known = PREDICATES.into_iter();
        known
            .find(|&(predicate, ..)| predicate == own)
            .map(|(_, comparison, sign)| (comparison, sign))
    }

    /// Two conditions that both have the value `truth` if this one has.
    pub fn parts_that_are(self, truth: bool) -> Option<[Self; 2]> {
        let (otherwise, other) = if truth { (2, 1) } else { (1, 2) };
        match self.is_instruction().then(|| self.opcode())? {
            Opcode::And if truth => Some([self.operand(0), self.operand(1)]),
            Opcode::Or if !truth => Some([self.operand(0), self.operand(1)]),
            Opcode::Select if self.operand(otherwise).as_int() == Some((!truth).into()) => {
                Some([self.operand(0), self.operand(other)])
            }
            _ => None,
        }
    }

    pub fn promise_no_signed_wrap(self) {
        ffi!(LLVMSetNSW(self.raw, 1));
    }

    pub fn has_no_signed_wrap(self) -> bool {
        ffi!(LLVMGetNSW(self.raw)) != 0
    }

    pub fn allow_signed_wrap(self) {
        ffi!(LLVMSetNSW(self.raw, 0));
    }

    /// Whether this is an `or` that stands for an addition.
    pub fn is_disjoint_or(self) -> bool {
        self.opcode() == Opcode::Or && ffi!(LLVMGetIsDisjoint(self.raw)) != 0
    }
}
