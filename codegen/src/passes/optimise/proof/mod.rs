//! Gives a kernel further entry functions, for the launches that the host can prove things of.
//!
//! The grid and the arguments bound most indices. Where the bounds show that a check cannot fail,
//! or that an index fits 32 bits, a proved function lacks the check or the upper half. Each such
//! claim is part of a proof that the host evaluates, and any other launch gets the general function.
//!
//! The claims made are those that hold for a sample launch. That choice affects only speed. The
//! fastest function is also fitted to the usual launch, so there may be a second for the others.

mod alignment;
mod bounds;
mod carries;
mod covering;
mod cursors;
mod divisions;
mod flatten;
mod floats;
mod instructions;
mod narrow;
mod neighbours;
mod reciprocals;
mod rows;
mod sample;
mod saturations;
mod sharing;
mod signature;
mod signed;
mod steps;
mod strides;

use kernite_abi::intrinsic;
use kernite_abi::proof::{FIT, Step};

use self::alignment::Guesses;
pub use self::alignment::WIDEST;
use self::bounds::Bounds;
use self::sample::Sample;
#[cfg(test)]
pub use self::signature::Buffer;
pub use self::signature::Signature;
use self::steps::{Range, Steps};
use crate::analysis::sites;
use crate::kernel::{self, Interface};
use crate::llvm::{Module, Opcode, Value};
use crate::support::failure::Result;
use crate::transforms::checks::Check;

/// A launch with new arguments evaluates each step, so a proof is kept short.
const MAX_STEPS: usize = 4096;

/// A value is bounded anew after each check that stays, unless there are more than this.
const MAX_INFORMING_CHECKS: usize = 64;

/// If no check goes, fewer 64-bit operations than this are not worth a second function.
const MIN_NARROWED: usize = 8;

/// What a launch must prove for each proved entry point, from the fastest, or why there is none.
pub type Outcome<T = Vec<Vec<Step>>> = std::result::Result<T, &'static str>;

/// Adds each of [`kernel::PROVED_ENTRIES`] that gains anything.
pub fn add_entries(module: &Module, kernel: &Interface, signature: &Signature) -> Result<Outcome> {
    let (mut proofs, mut reason) = (Vec::new(), kernel.why_unprovable());
    if reason.is_none() {
        sharing::name_variables(module);
        let bitcode = module.to_bitcode();
        for is_fitted in [true, false] {
            let copy = module.context.parse_bitcode(&bitcode)?;
            match specialise(&copy, signature, is_fitted)? {
                Ok(proof) => {
                    sharing::link_entry(module, copy, kernel::PROVED_ENTRIES[proofs.len()])?;
                    proofs.push(proof);
                }
                Err(own) => reason = Some(own),
            }
        }
    }
    covering::answer(module, &[])?;
    Ok(reason.filter(|_| proofs.is_empty()).map_or(Ok(proofs), Err))
}

/// Rewrites the entry function, and returns what a launch of it must prove.
pub fn specialise(
    module: &Module,
    signature: &Signature,
    is_fitted: bool,
) -> Result<Outcome<Vec<Step>>> {
    let (entry, fault) = (kernel::entry(module), kernel::fault(module));
    let single = flatten::drop_unused_axes(module, signature.block);
    for note in module.calls_to(intrinsic::note_global_index) {
        note.replace(note.operand(0));
    }
    signature.thaw_arguments(entry);
    divisions::restore_remainders(entry);

    let mut steps = Steps::default();
    let lengths = cursors::make(module, entry, signature);
    if !lengths.is_empty() {
        module.run_on(entry, "adce,early-cse,instcombine<no-verify-fixpoint>")?;
    }
    lengths.iter().for_each(|&offset| steps.adopt_short(offset));

    let mut bounds = Bounds::new(entry, signature, steps, Some(fault));
    let covered = if is_fitted { covering::claims(module, &mut bounds) } else { Vec::new() };
    let mut steps = bounds.finish();
    covering::answer(module, &covered)?;
    let guesses = is_fitted.then(|| Guesses::make(module, entry, signature));
    let multiples = guesses.iter().flat_map(|it| it.multiples(entry, signature));
    let fits = multiples.map(|(offset, multiple)| steps.claim_multiple(offset, multiple));
    let mut sites =
        Vec::from_iter(fits.chain(covered.iter().map(|it| it.1)).map(|claim| [claim, FIT]));
    if is_fitted && sites.is_empty() {
        return Ok(Err("there is nothing to fit"));
    }
    steps.adopted.extend(sites.iter().map(|[claim, _]| claim));
    single.into_iter().for_each(|size| steps.adopt_single(size));

    let steps = carries::replace(module, entry, signature, steps)?;

    // What another check shows does not count here: the sample's buffers all have one length.
    let mut bounds = Bounds::new(entry, signature, steps, Some(fault));
    let checks = Check::all_in(entry, fault).into_iter();
    let checks: Vec<_> =
        checks.filter_map(|check| Some((check, passing(check, &mut bounds)?))).collect();
    let mut sample = Sample::new(bounds.finish(), &signature.lengths);
    let mut is_worthwhile = is_fitted || !lengths.is_empty();
    for (check, claim) in checks.into_iter().filter(|&(_, claim)| sample.adopt(&[claim])) {
        let own = sites::on_edge(check.fault, check.branch.block());
        sites.extend(own.into_iter().map(|site| [claim, site]));
        check.disarm();
        is_worthwhile = true;
    }

    neighbours::share_addresses(module, entry, signature);
    rows::hoist(entry);
    let steps = saturations::shorten(module, entry, signature, sample.steps);
    let steps = strides::compare_next(entry, signature, steps);
    let checks = Check::all_in(entry, fault).into_iter().filter(|it| !it.condition().is_constant());
    let ignored = (checks.count() > MAX_INFORMING_CHECKS).then_some(fault);
    let mut bounds = Bounds::new(entry, signature, steps, ignored);
    let candidates = narrow::Candidates::find(entry, &mut bounds);
    let divisions = reciprocals::Divisions::find(entry, &mut bounds);
    let mut sample = Sample::new(bounds.finish(), &signature.lengths);
    let narrowed = candidates.apply(module, &mut sample);
    is_worthwhile |= narrowed.len() >= MIN_NARROWED;
    is_worthwhile |= divisions.invert(module, &mut sample, signature.divisors, &narrowed) > 0;
    if !is_worthwhile {
        return Ok(Err("a proof would remove no check, and narrow few indices"));
    }
    cursors::finish(module);
    guesses.into_iter().for_each(|it| it.apply(module, entry, signature));

    let proof = sample.steps.into_proof(&sites);
    let is_short = proof.len() - sites.len() <= MAX_STEPS;
    Ok(is_short.then_some(proof).ok_or("the proof would take a launch too long"))
}

/// The claim that `check` passes, unless intervals are likely too coarse for it.
fn passing<'c>(check: Check<'c>, bounds: &mut Bounds<'_, 'c>) -> Option<steps::Id> {
    /// Two numbers that both vary can always be in order, although their intervals overlap.
    fn has_fixed_side<'c>(
        condition: Value<'c>,
        check: Check<'c>,
        bounds: &mut Bounds<'_, 'c>,
    ) -> bool {
        if !condition.is_instruction() {
            return true;
        }
        let mut operands = condition.operands();
        match condition.opcode() {
            Opcode::ICmp => operands.any(|side| bounds.is_uniform(side, check.branch.block())),
            Opcode::And | Opcode::Or | Opcode::Xor | Opcode::Select => {
                operands.all(|part| has_fixed_side(part, check, bounds))
            }
            _ => true,
        }
    }
    let (condition, block) = (check.condition(), check.branch.block());
    has_fixed_side(condition, check, bounds)
        .then(|| bounds.claim(condition, block, Range::Truth(check.passes_when)))
}
