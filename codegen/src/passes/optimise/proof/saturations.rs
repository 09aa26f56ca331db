//! Converts a float to 32 bits in place of 64, where nothing can tell the difference.
//!
//! Both conversions saturate. So do the extremes of their results, up to a test or a use within the range.

use super::Signature;
use super::bounds::Bounds;
use super::floats::conversion_sign;
use super::sample::Sample;
use super::steps::{Id, Range, Steps};
use crate::analysis::comparisons::Sign;
use crate::llvm::{Builder, Module, Opcode, Value};

/// How many extremes and selects a result is followed through.
const DEPTH: usize = 4;

/// A use of a result, and the two ways for it to be blind to the saturation.
struct Use {
    is_within: Id,
    /// The claim on its other operand if that needs one, and then the uses that it passes the saturation to.
    passes: Option<(Option<Id>, Vec<Use>)>,
}

/// Goes on with `steps`.
pub fn shorten<'c>(
    module: &Module<'c>,
    entry: Value<'c>,
    signature: &Signature,
    steps: Steps,
) -> Steps {
    let wide = entry.instructions().into_iter().filter(|it| it.ty().bits() == Some(64));
    let conversions = Vec::from_iter(wide.filter_map(|it| Some((it, conversion_sign(it)?))));
    if conversions.is_empty() {
        return steps;
    }
    let mut bounds = Bounds::new(entry, signature, steps, None);
    let all =
        Vec::from_iter(conversions.iter().map(|&(it, sign)| uses(it, sign, &mut bounds, DEPTH)));
    let mut sample = Sample::new(bounds.finish(), &signature.lengths);
    for ((wide, sign), uses) in conversions.into_iter().zip(all) {
        if claims(&uses, &sample).is_some_and(|claims| sample.adopt(&claims)) {
            let (builder, float) = (Builder::before(wide), wide.operand(0));
            let name = wide.callee().name().replace("i64", "i32");
            let convert = module.declare(&name, module.context.int(32).function(&[float.ty()]));
            wide.replace(builder.resize(builder.call(convert, &[float]), wide.ty(), sign));
        }
    }
    sample.steps
}

fn uses<'c>(value: Value<'c>, sign: Sign, bounds: &mut Bounds<'_, 'c>, depth: usize) -> Vec<Use> {
    // Strictly inside the range, so that a saturated number still differs from it.
    let inner = |sign| Range::Between(if sign == Sign::Signed { -1 << 30 } else { 0 }, 1 << 30);
    let (range, extremes) = match sign {
        Sign::Signed => (Range::Small, ["llvm.smin.", "llvm.smax."]),
        Sign::Unsigned => (Range::Word, ["llvm.umin.", "llvm.umax."]),
    };
    let describe = |user: Value<'c>| {
        let block = if user.opcode() == Opcode::Phi { value } else { user }.block();
        let other = || user.operand(usize::from(user.operand(0) == value));
        let passes = match user.comparison() {
            Some((_, Sign::Signed)) if sign == Sign::Unsigned => None,
            Some((_, own)) => Some((Some(bounds.claim(other(), block, inner(own))), Vec::new())),
            None if depth == 0 => None,
            None if user.opcode() == Opcode::Select => {
                Some((None, uses(user, sign, bounds, depth - 1)))
            }
            None => extremes.into_iter().any(|it| user.is_call_to(it)).then(|| {
                (
                    Some(bounds.claim(other(), block, inner(sign))),
                    uses(user, sign, bounds, depth - 1),
                )
            }),
        };
        Use { is_within: bounds.claim(value, block, range), passes }
    };
    value.users().into_iter().map(describe).collect()
}

/// What makes all of `uses` blind, if the `sample` supports that.
fn claims(uses: &[Use], sample: &Sample) -> Option<Vec<Id>> {
    let mut all = Vec::new();
    for Use { is_within, passes } in uses {
        if sample.supports(*is_within) {
            all.push(*is_within);
        } else {
            let (other, later) = passes.as_ref()?;
            all.extend(other.iter().copied().chain(claims(later, sample)?));
        }
    }
    Some(all)
}
