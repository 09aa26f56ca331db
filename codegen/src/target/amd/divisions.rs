//! Keeps the back end from narrowing a division further than is exact.
//!
//! LLVM 22 divides through `f32` where it finds that the operands fit 24 bits, which from 23 bits on
//! can be one too high (llvm/llvm-project#201186, #202753, #209711), and takes large unsigned numbers
//! for small ones (#196418). It also wraps a signed quotient to the width that it found, so that
//! -128 / -1 is negative in an `i32` (#203436), and `i32::MIN` / -1 in an `i64` (#204469).
//! Needless from LLVM 24; LLVM 23 lacks only #209711, for the divisions that it expands last.
//!
//! Each dividend gets one unknown bit. Whatever else is known of it still picks the fastest code.

use std::collections::HashSet;

use super::opaque;
use crate::analysis::comparisons::Sign;
use crate::llvm::{Builder, Context, IntPredicate, Module, Opcode, Value};

/// A dividend of this many bits, beside its sign, is divided exactly through `f32`.
const EXACT_BITS: u32 = 22;

/// With this bit unknown, no number is known to fit 24 bits.
const WIDE_BIT: usize = 1 << 24;

pub fn guard(module: &Module) {
    if divisions(module).iter().any(|(division, _)| division.ty().is_vector_type()) {
        module.run("function(scalarizer)").expect("the pipeline is valid");
    }
    let mut divisions = divisions(module);
    divisions.retain(|&(division, _)| may_be_narrowed(division));
    if divisions.is_empty() {
        return;
    }

    let exact = find_exact(module);
    for (index, (division, sign)) in divisions.into_iter().enumerate() {
        let may_wrap = division.opcode() == Opcode::SDiv && division.operand(1).as_int().is_none();
        let bit = match (exact.contains(&index), may_wrap) {
            (true, false) => continue,
            (true, true) => 1,
            (false, _) => WIDE_BIT,
        };
        let builder = Builder::before(division);
        let [dividend, divisor] = [0, 1].map(|it| widen(module, division, it, sign));
        let zero = opaque::zero(module, dividend.ty(), division);
        let bit = builder.binary(Opcode::And, zero, zero.ty().constant(bit));
        let hidden = builder.binary(mixing(division, sign), dividend, bit);
        if hidden.ty() == division.ty() {
            division.set_operand(0, hidden);
        } else {
            let result = builder.binary(division.opcode(), hidden, divisor);
            division.replace(builder.cast(Opcode::Trunc, result, division.ty()));
        }
    }
}

/// The operation that brings the unknown bit into the dividend.
fn mixing(division: Value, sign: Sign) -> Opcode {
    match sign {
        // It also leaves room for the negation of the lowest number.
        Sign::Signed => Opcode::Sub,
        // After an `xor`, the back end would not test at run time whether 32 bits are enough.
        Sign::Unsigned if division.ty().bits() > Some(32) => Opcode::Or,
        Sign::Unsigned => Opcode::Xor,
    }
}

/// The quotients and remainders of integers.
fn divisions<'c>(module: &Module<'c>) -> Vec<(Value<'c>, Sign)> {
    let instructions = module.instructions().into_iter();
    let with_sign = |instruction: Value<'c>| match instruction.opcode() {
        Opcode::UDiv | Opcode::URem => Some((instruction, Sign::Unsigned)),
        Opcode::SDiv | Opcode::SRem => Some((instruction, Sign::Signed)),
        _ => None,
    };
    instructions.filter_map(with_sign).collect()
}

/// The others become a loop, shifts or a multiplication, whatever is known of their operands.
fn may_be_narrowed(division: Value) -> bool {
    let divisor = division.operand(1);
    match division.ty().bits() {
        Some(..=32) => divisor.as_int().is_none(),
        Some(..=64) => !divisor.as_int().is_some_and(usize::is_power_of_two),
        _ => false,
    }
}

/// An operand of `division` in 32 bits or more, as the back end would make it.
fn widen<'c>(module: &Module<'c>, division: Value<'c>, index: usize, sign: Sign) -> Value<'c> {
    let bits = division.ty().bits().expect("it is a scalar").max(32);
    let wide = module.context.int(bits as usize);
    Builder::before(division).resize(division.operand(index), wide, sign)
}

/// Which of the divisions that may be narrowed have a dividend that LLVM knows to fit [`EXACT_BITS`].
///
/// Its C interface has no such query, so a copy of the module asks and is then simplified.
fn find_exact(module: &Module) -> HashSet<usize> {
    let context = Context::new();
    let copy = &context.parse_bitcode(&module.to_bitcode()).expect("LLVM wrote it");
    let number = context.int(32);
    let ask = copy.declare("kernite.is_exact", context.void().function(&[number, context.int(1)]));
    let divisions = divisions(copy).into_iter().filter(|&(it, _)| may_be_narrowed(it));
    for (index, (division, sign)) in divisions.enumerate() {
        let (builder, dividend) = (Builder::before(division), widen(copy, division, 0, sign));
        let negatives = if sign == Sign::Signed { 1 << EXACT_BITS } else { 0 };
        let rank = builder.binary(Opcode::Add, dividend, dividend.ty().constant(negatives));
        let end = rank.ty().constant(negatives + (1 << EXACT_BITS));
        let fits = builder.compare(IntPredicate::ULT, rank, end);
        builder.call(ask, &[number.constant(index), fits]);
    }
    let simplify = "function(correlated-propagation,instcombine<no-verify-fixpoint>)";
    copy.run(simplify).expect("the pipeline is valid");
    let answered = ask.call_sites().into_iter().filter(|call| call.operand(1).as_int() == Some(1));
    answered.filter_map(|call| call.operand(0).as_int()).collect()
}
