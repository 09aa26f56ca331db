//! Has a strided loop compare its next index with its end, where that index cannot overflow.
//!
//! `loops/strides` compares the last one with the end less the step, which `ptxas` works out again in each turn.

use std::iter::successors;

use super::Signature;
use super::bounds::Bounds;
use super::sample::Sample;
use super::steps::{Range, Steps};
use crate::analysis::comparisons::{Comparison, Sign};
use crate::analysis::dominance::Dominators;
use crate::analysis::flow::Flow;
use crate::llvm::{Builder, Opcode, Value};

/// Goes on with `steps`.
pub fn compare_next<'c>(entry: Value<'c>, signature: &Signature, steps: Steps) -> Steps {
    let mut tests = Vec::from_iter(entry.instructions().into_iter().filter_map(parts));
    let dominators = Dominators::new(&Flow::new(entry));
    tests.retain(|&[test, next, _]| dominators.is_available(next, test.block()));
    if tests.is_empty() {
        return steps;
    }
    let mut bounds = Bounds::new(entry, signature, steps, None);
    let claims = |&[test, next, _]: &[Value<'c>; 3]| {
        [0, 1].map(|side| bounds.claim(next.operand(side), test.block(), Range::Natural))
    };
    let claims = Vec::from_iter(tests.iter().map(claims));
    let mut sample = Sample::new(bounds.finish(), &signature.lengths);
    for ([test, next, end], _) in tests.into_iter().zip(claims).filter(|(_, it)| sample.adopt(it)) {
        let (builder, (comparison, sign)) =
            (Builder::before(test), test.comparison().expect("it is one"));
        if next.block() == test.block()
            && successors(test.next(), |it| it.next()).any(|it| it == next)
        {
            next.move_to(&builder);
        }
        test.replace(builder.compare(comparison.predicate(sign), next, end));
    }
    sample.steps
}

/// `test`, the next index and the end, if it asks whether a loop's index is below the end less its step.
fn parts(test: Value) -> Option<[Value; 3]> {
    let (Comparison::Less | Comparison::AtLeast, Sign::Unsigned) = test.comparison()? else {
        return None;
    };
    let (index, last) = (test.operand(0), test.operand(1));
    (index.opcode() == Opcode::Phi && last.is_call_to("llvm.usub.sat.i64")).then_some(())?;
    let is_next =
        |it: &Value| it.opcode() == Opcode::Add && it.operands().eq([index, last.operand(1)]);
    Some([test, index.operands().find(is_next)?, last.operand(0)])
}
