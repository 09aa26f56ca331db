//! Takes the grid to cover each buffer that is split among its threads, so that none loops over it.

use kernite_abi::intrinsic;

use super::bounds::Bounds;
use super::steps::Id;
use crate::llvm::{Module, Value};
use crate::support::failure::Result;

/// The questions of the entry function that the launch answers, each with the claim that it does so.
pub fn claims<'c>(module: &Module<'c>, bounds: &mut Bounds<'_, 'c>) -> Vec<(Value<'c>, Id)> {
    let mut calls = module.calls_to(intrinsic::covers);
    calls.retain(|call| call.function() == crate::kernel::entry(module));
    let claim = |call: Value<'c>| {
        Some((call, bounds.claim_at_most(call.operand(1), call.operand(0), call.block())?))
    };
    calls.into_iter().filter_map(claim).collect()
}

/// Answers the questions that are `claimed` with yes, and the others with no.
pub fn answer<'c>(module: &Module<'c>, claimed: &[(Value<'c>, Id)]) -> Result<()> {
    let calls = module.calls_to(intrinsic::covers);
    for &call in &calls {
        let is_claimed = claimed.iter().any(|&(it, _)| it == call);
        call.replace(call.ty().constant(is_claimed.into()));
    }
    let tidy = "function(sccp,instcombine<no-verify-fixpoint>,jump-threading,simplifycfg,\
                instcombine<no-verify-fixpoint>,simplifycfg)";
    if calls.is_empty() { Ok(()) } else { module.run(tidy) }
}
