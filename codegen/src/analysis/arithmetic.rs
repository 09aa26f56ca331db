//! Works out an integer instruction from its operands.

use super::comparisons::{Comparison, Sign};
use crate::llvm::{Opcode, Value};

/// The result of `instruction`, of up to 64 bits, given what is `known` of its operands.
pub fn evaluate<'c>(
    instruction: Value<'c>,
    known: impl Fn(Value<'c>) -> Option<u64>,
) -> Option<u64> {
    let bits = |value: Value| {
        value.ty().bits().or(value.ty().is_pointer_type().then_some(64)).filter(|&it| it <= 64)
    };
    let of = |index| {
        let operand = instruction.operand(index);
        operand.as_int().map(|it| it as u64).or_else(|| known(operand))
    };
    let signed = |index| {
        let unused = 64 - bits(instruction.operand(index))?;
        Some((of(index)? << unused) as i64 >> unused)
    };
    let width = bits(instruction)?;
    let amount = || of(1).filter(|&it| it < width.into());
    let result = match instruction.opcode() {
        Opcode::Add => of(0)?.wrapping_add(of(1)?),
        Opcode::Sub => of(0)?.wrapping_sub(of(1)?),
        Opcode::Mul => of(0)?.wrapping_mul(of(1)?),
        Opcode::UDiv => of(0)?.checked_div(of(1)?)?,
        Opcode::URem => of(0)?.checked_rem(of(1)?)?,
        Opcode::And if of(0) == Some(0) || of(1) == Some(0) => 0,
        Opcode::And => of(0)? & of(1)?,
        Opcode::Or if width == 1 && (of(0) == Some(1) || of(1) == Some(1)) => 1,
        Opcode::Or => of(0)? | of(1)?,
        Opcode::Xor => of(0)? ^ of(1)?,
        Opcode::Shl => of(0)? << amount()?,
        Opcode::LShr => of(0)? >> amount()?,
        Opcode::AShr => (signed(0)? >> amount()?) as u64,
        Opcode::Trunc | Opcode::ZExt => of(0)?,
        Opcode::SExt => signed(0)? as u64,
        Opcode::Select => {
            of(0).map_or_else(|| of(1).filter(|&it| Some(it) == of(2)), |it| of(2 - it as usize))?
        }
        Opcode::ICmp => {
            let (comparison, sign) = instruction.comparison()?;
            let order = if sign == Sign::Signed {
                signed(0)?.cmp(&signed(1)?)
            } else {
                of(0)?.cmp(&of(1)?)
            };
            u64::from(match comparison {
                Comparison::Less => order.is_lt(),
                Comparison::AtMost => order.is_le(),
                Comparison::Equal => order.is_eq(),
                Comparison::Unequal => order.is_ne(),
                Comparison::AtLeast => order.is_ge(),
                Comparison::Greater => order.is_gt(),
            })
        }
        _ if instruction.is_call_to("llvm.smin.") => signed(0)?.min(signed(1)?) as u64,
        _ if instruction.is_call_to("llvm.smax.") => signed(0)?.max(signed(1)?) as u64,
        _ if instruction.is_call_to("llvm.umin.") => of(0)?.min(of(1)?),
        _ if instruction.is_call_to("llvm.umax.") => of(0)?.max(of(1)?),
        _ if instruction.is_call_to("llvm.usub.sat.") => of(0)?.saturating_sub(of(1)?),
        _ => return None,
    };
    Some(result & u64::MAX >> (64 - width))
}
