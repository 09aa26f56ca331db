//! Gives a kernel a second entry function, for the launches that the host can prove things of.
//!
//! The grid and the arguments bound most indices. Where the bounds show that a check cannot fail,
//! or that an index fits 32 bits, the second function lacks the check or the upper half. Each such
//! claim is part of a proof that the host evaluates, and any other launch gets the first function.
//!
//! The claims made are those that hold for a sample launch. That choice affects only speed.

mod bounds;
mod flatten;
mod instructions;
mod narrow;
mod sharing;
mod steps;

use kernite_abi::intrinsic;
use kernite_abi::proof::Step;

use self::bounds::Bounds;
use self::steps::Range;
use crate::analysis::sites;
use crate::kernel::{self, Interface};
use crate::llvm::{Module, Opcode, Value};
use crate::support::failure::Result;
use crate::transforms::checks::Check;

/// A launch with new arguments evaluates each step, so a proof is kept short.
const MAX_STEPS: usize = 4096;

/// If no check goes, fewer 64-bit operations than this are not worth a second function.
const MIN_NARROWED: usize = 8;

/// What a launch must prove for the proved entry point, or why there is none.
pub type Outcome = std::result::Result<Vec<Step>, &'static str>;

/// Adds [`kernel::PROVED_ENTRY`] if that gains anything, and returns its proof.
///
/// `lengths` are the offsets of the buffers' lengths in the packed arguments.
pub fn add_entry(module: &Module, kernel: &Interface, lengths: &[usize]) -> Result<Outcome> {
    if let Some(reason) = kernel.why_unprovable() {
        return Ok(Err(reason));
    }
    sharing::name_variables(module);
    let copy = module.context.parse_bitcode(&module.to_bitcode())?;
    let proof = specialise(&copy, kernel.block, kernel.arguments.size, lengths);
    if proof.is_ok() {
        sharing::link_entry(module, copy)?;
    }
    Ok(proof)
}

/// Rewrites the entry function, and returns what a launch of it must prove.
pub fn specialise(
    module: &Module,
    block: Option<[usize; 3]>,
    argument_bytes: usize,
    lengths: &[usize],
) -> Outcome {
    let (entry, fault) = (kernel::entry(module), kernel::fault(module));
    let single = flatten::drop_unused_axes(module, block);
    for note in module.calls_to(intrinsic::note_global_index) {
        note.replace(note.operand(0));
    }

    let mut bounds = Bounds::new(entry, fault, block, argument_bytes);
    let checks = Check::all_in(entry, fault).into_iter();
    let checks: Vec<_> =
        checks.filter_map(|check| Some((check, passing(check, &mut bounds)?))).collect();
    let candidates = narrow::Candidates::find(entry, &mut bounds);
    let mut steps = bounds.finish();
    let single: Vec<_> = single.into_iter().map(|size| steps.claim_single(size)).collect();

    let mut sample = steps.try_sample(lengths, &single);
    let mut checks = checks.into_iter().filter(|&(_, claim)| sample.adopt(&[claim])).peekable();
    let has_fewer_checks = checks.peek().is_some();
    let mut claimed_sites = Vec::new();
    for (check, claim) in checks {
        let sites = sites::on_edge(check.fault, check.branch.block());
        claimed_sites.extend(sites.into_iter().map(|site| [claim, site]));
        check.disarm();
    }
    let narrowed = candidates.apply(module, &mut sample);

    if !has_fewer_checks && narrowed < MIN_NARROWED {
        return Err("a proof would remove no check, and narrow few indices");
    }
    let proof = sample.into_proof(&claimed_sites);
    let is_short = proof.len() - claimed_sites.len() <= MAX_STEPS;
    is_short.then_some(proof).ok_or("the proof would take a launch too long")
}

/// The claim that `check` passes, unless intervals are likely too coarse for it.
fn passing<'c>(check: Check<'c>, bounds: &mut Bounds<'c>) -> Option<steps::Id> {
    /// Two numbers that both vary can always be in order, although their intervals overlap.
    fn has_fixed_side<'c>(condition: Value<'c>, check: Check<'c>, bounds: &mut Bounds<'c>) -> bool {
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
