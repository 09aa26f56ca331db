//! Reads the overflow of `saturating_add_signed` and `checked_add_signed` from the sign of a small sum.
//!
//! `core` takes it from the carry of 64 bits, which neither intervals nor 32 bits can give.

use super::Signature;
use super::bounds::Bounds;
use super::sample::Sample;
use super::steps::{Range, Steps};
use crate::analysis::comparisons::{Comparison, Sign};
use crate::llvm::{Builder, IntPredicate, Module, Opcode, Value};
use crate::support::failure::Result;

/// Goes on with `steps`.
pub fn replace<'c>(
    module: &Module<'c>,
    entry: Value<'c>,
    signature: &Signature,
    steps: Steps,
) -> Result<Steps> {
    let carries =
        Vec::from_iter(entry.instructions().into_iter().filter_map(|it| Some((it, terms(it)?))));
    if carries.is_empty() {
        return Ok(steps);
    }
    let mut bounds = Bounds::new(entry, signature, steps, None);
    let claims = Vec::from_iter(carries.iter().map(|&(carry, [_, index, step])| {
        [(index, Range::Natural), (step, Range::Small)]
            .map(|(it, range)| bounds.claim(it, carry.block(), range))
    }));
    let mut sample = Sample::new(bounds.finish(), &signature.lengths);
    for ((carry, [sum, _, step]), _) in
        carries.into_iter().zip(claims).filter(|it| sample.adopt(&it.1))
    {
        let builder = Builder::before(carry);
        let test = |predicate, value| builder.compare(predicate, value, sum.ty().zero());
        for user in carry.users() {
            if let Some(is_negative) = sign_beside(carry, user, step) {
                // A saturating sum that overflows can only have gone below zero.
                for choice in user
                    .users()
                    .into_iter()
                    .filter(|it| it.opcode() == Opcode::Select && it.operand(0) == user)
                {
                    let way = if is_negative { 1 } else { 2 };
                    if choice.operand(way).opcode() == Opcode::SExt
                        && choice.operand(way).operand(0) == carry
                    {
                        choice.set_operand(way, choice.ty().zero());
                    }
                }
                user.replace(test(
                    if is_negative { IntPredicate::SLT } else { IntPredicate::SGE },
                    sum,
                ));
            }
        }
        // Only a step down that stays above zero carries.
        carry.replace(builder.binary(
            Opcode::And,
            test(IntPredicate::SLT, step),
            test(IntPredicate::SGE, sum),
        ));
    }
    module.run_on(entry, "instcombine<no-verify-fixpoint>")?;
    Ok(sample.steps)
}

/// The sum, the index and the step, if `carry` is `index + step < index`, and is compared with that step's sign.
fn terms(carry: Value) -> Option<[Value; 3]> {
    let (sum, index) = match carry.comparison()? {
        (Comparison::Less, Sign::Unsigned) => (carry.operand(0), carry.operand(1)),
        (Comparison::Greater, Sign::Unsigned) => (carry.operand(1), carry.operand(0)),
        _ => return None,
    };
    (sum.opcode() == Opcode::Add && sum.ty().bits() == Some(64)).then_some(())?;
    let step = sum.operand(1 - (0..2).find(|&side| sum.operand(side) == index)?);
    carry
        .users()
        .into_iter()
        .any(|it| sign_beside(carry, it, step).is_some())
        .then_some([sum, index, step])
}

/// If `user` is the `xor` of `carry` and a test of the sign of `step`, whether that asks for a negative one.
fn sign_beside<'c>(carry: Value<'c>, user: Value<'c>, step: Value<'c>) -> Option<bool> {
    let test = user.operands().find(|&it| it != carry).filter(|_| user.opcode() == Opcode::Xor)?;
    let (comparison, Sign::Signed) = test.comparison()? else { return None };
    let is_step = test.operand(0) == step
        || step.opcode() == Opcode::SExt && test.operand(0) == step.operand(0);
    match (comparison, test.operand(1).as_signed().filter(|_| is_step)?) {
        (Comparison::Less, 0) => Some(true),
        (Comparison::Greater, -1) => Some(false),
        _ => None,
    }
}
