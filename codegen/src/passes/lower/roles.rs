//! Moves the calls of the runtime's `hooks` to where they belong, and refuses a barrier that one role would miss.
//!
//! Without the hooks, the other roles and the cluster's other blocks would wait for a thread that has faulted.

use std::collections::HashSet;

use kernite_abi::intrinsic;

use crate::analysis::panics::user_location;
use crate::llvm::{AttributeLoc, Builder, Module, Opcode, Value};
use crate::support::failure::{Failure, Result};
use crate::support::names;
use crate::{Call, Diagnostic, kernel};

/// The function `name` of the runtime's hooks. Each crate may have an instance of its own.
fn instances<'c>(module: &Module<'c>, name: &str) -> Vec<Value<'c>> {
    let is_it = |it: &Value| {
        let path = || names::path(&it.name());
        it.name().contains(name)
            && path().starts_with("kernite::kernel::hooks::")
            && names::last(&path()) == name
            && !path().contains("closure")
    };
    module.definitions().into_iter().filter(is_it).collect()
}

/// Returns whether the kernel has any.
pub fn place_hooks(module: &Module, cluster: usize) -> bool {
    for call in module.calls_to(intrinsic::cluster_size) {
        call.replace(call.ty().constant(cluster));
    }
    let hooks = ["at_start", "at_fault", "at_return"].map(|name| instances(module, name));
    let [Some(&start), Some(&fault), Some(&end)] = hooks.each_ref().map(|it| it.first()) else {
        return false;
    };
    let all = hooks.concat();
    for &hook in &all {
        let calls = hook.call_sites().into_iter();
        calls.filter(|call| !all.contains(&call.function())).for_each(Value::erase);
        hook.remove_attributes(AttributeLoc::Function, &["noinline"]);
        hook.force_inline();
    }
    let call_before = |at, hook| _ = Builder::before(at).call(hook, &[]);
    let entry = kernel::entry(module);
    call_before(entry.first_instruction().skip_allocas(), start);
    let returns = entry.instructions().into_iter().filter(|it| it.opcode() == Opcode::Return);
    returns.for_each(|at| call_before(at, end));
    module.calls_to(intrinsic::exit).into_iter().for_each(|at| call_before(at, fault));
    true
}

/// Runs once all that leads to a barrier has been inlined.
pub fn refuse_barriers(module: &Module) -> Result<()> {
    let [starts, ends] = ["role_starts", "role_ends"].map(|name| {
        Vec::from_iter(instances(module, name).into_iter().flat_map(Value::call_sites))
    });
    let barriers = [intrinsic::barrier, intrinsic::cluster_barrier, intrinsic::grid_barrier];
    let (mut pending, mut seen) = (starts.clone(), HashSet::new());
    while let Some(at) = pending.pop() {
        if barriers.iter().any(|it| at.is_call_to(it)) {
            return Err(refusal(at));
        } else if let Some(next) = at.next().filter(|_| !ends.contains(&at)) {
            pending.push(next);
        } else if !ends.contains(&at) {
            let successors = at.block().successors().into_iter().filter(|&it| seen.insert(it));
            pending.extend(successors.map(|it| it.instructions()[0]));
        }
    }
    starts.into_iter().chain(ends).for_each(Value::erase);
    Ok(())
}

fn refusal(barrier: Value) -> Failure {
    let mut frames = barrier.frames();
    frames.retain(|frame| !names::is_in(&names::path(&frame.symbol), &["kernite"]));
    let caller =
        frames.first().map(|it| names::short(&names::path(&it.symbol))).unwrap_or_default();
    let location = user_location(frames.into_iter().map(|frame| frame.location));
    Failure::Refused(vec![Diagnostic {
        message: "waits for the whole block in the role of a warpgroup".into(),
        calls: vec![Call {
            caller,
            verb: "calls".into(),
            callee: "a barrier of the block or the cluster".into(),
            location,
        }],
        help: Some("use the warpgroup's own `sync`, or move the call out of the closure".into()),
        ..Diagnostic::default()
    }])
}
