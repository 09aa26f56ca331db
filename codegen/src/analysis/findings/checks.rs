//! Finds the checks that run in each turn of a loop, and tells why no proof removed them.

use std::collections::{BTreeMap, HashMap, HashSet};

use kernite_abi::intrinsic;

use super::label;
use crate::analysis::flow::Flow;
use crate::analysis::sites;
use crate::kernel::{self, Interface, PROVED_ENTRIES};
use crate::llvm::{Module, Opcode, Value};

const LOADED: &str = "it depends on loaded data";
const VARYING: &str = "it compares two numbers that both vary between threads or turns";
const COARSE: &str = "the proof's intervals do not rule it out";
const GENERAL: &str = "this is the general entry point";

/// Why the check of each site is in the fastest entry function, or in another function.
pub struct Reasons(HashMap<u32, String>);

impl Reasons {
    /// Runs while the intrinsics are the same for all vendors.
    pub fn new(module: &Module, kernel: &Interface) -> Self {
        let (general, fault) = (kernel::entry(module), kernel::fault(module));
        let fastest = module.function(PROVED_ENTRIES[0]).unwrap_or(general);
        let mut reasons = Vec::new();
        let is_slower =
            |it: Value| it != fastest && (it == general || it.name() == PROVED_ENTRIES[1]);
        for function in module.definitions().into_iter().filter(|&it| !is_slower(it)) {
            let (flow, is_entry) = (Flow::new(function), function == fastest);
            let arguments = is_entry.then(|| function.parameters()[0]);
            let loaded = dependents(function, |it| loads_data(it, arguments));
            let varying = dependents(function, starts_to_vary);
            for (site, branch) in sites::guarded(function, fault) {
                let reason = match branch.operand(0) {
                    condition if condition.is_constant() => continue,
                    condition if loaded.contains(&condition) => LOADED.into(),
                    _ if kernel.why_unprovable().is_some() => GENERAL.into(),
                    _ if !is_entry => {
                        format!("it is in `{}`, which is not inlined", label(function))
                    }
                    condition if compares_two_of(condition, &varying) => VARYING.into(),
                    _ => COARSE.into(),
                };
                reasons.push((is_in_loop(branch, &flow), site, reason));
            }
        }
        // Of a check's copies, one in a loop has the last word.
        reasons.sort();
        Self(reasons.into_iter().map(|(_, site, reason)| (site, reason)).collect())
    }
}

/// The sites and reasons for the entry point `entry`. A general one is given those of the `proved` one.
pub fn in_loops<'c>(
    entry: Value<'c>,
    fault: Value<'c>,
    Reasons(reasons): &Reasons,
    proved: Option<&[(u32, String)]>,
) -> Vec<(u32, String)> {
    let (mut found, mut seen) = (BTreeMap::new(), HashSet::new());
    let mut pending = vec![(entry, false)];
    while let Some((function, is_called_in_loop)) = pending.pop() {
        let flow = Flow::new(function);
        let repeats = |instruction| is_called_in_loop || is_in_loop(instruction, &flow);
        for (site, _) in sites::guarded(function, fault).into_iter().filter(|it| repeats(it.1)) {
            let is_proved = proved.is_some_and(|kept| kept.iter().all(|it| it.0 != site));
            let reason =
                if is_proved { GENERAL } else { reasons.get(&site).map_or(COARSE, |it| it) };
            found.insert(site, reason.to_owned());
        }
        let calls = function.calls().into_iter().map(|call| (call.callee(), repeats(call)));
        let calls = calls.filter(|(callee, _)| callee.is_function() && !callee.is_declaration());
        pending.extend(calls.filter(|&call| seen.insert(call)));
    }
    found.into_iter().collect()
}

fn is_in_loop<'c>(instruction: Value<'c>, flow: &Flow<'c>) -> bool {
    flow.reaches(instruction.block()) && !flow.headers(instruction.block()).is_empty()
}

/// The instructions of `function` that are sources, and those that are computed from one.
fn dependents<'c>(
    function: Value<'c>,
    is_source: impl Fn(Value<'c>) -> bool,
) -> HashSet<Value<'c>> {
    let mut pending =
        Vec::from_iter(function.instructions().into_iter().filter(|&it| is_source(it)));
    let mut found = HashSet::new();
    while let Some(next) = pending.pop() {
        if found.insert(next) {
            pending.extend(next.users());
        }
    }
    found
}

/// The host knows what is at a fixed place in the packed `arguments`.
fn loads_data<'c>(instruction: Value<'c>, arguments: Option<Value<'c>>) -> bool {
    match instruction.opcode() {
        Opcode::Load => Some(instruction.operand(0).base_and_offset().0) != arguments,
        _ => instruction.is_atomic(),
    }
}

fn starts_to_vary(instruction: Value) -> bool {
    let is_fixed = |name: &str| match name.strip_prefix(intrinsic::PREFIX) {
        Some(own) => own.starts_with("block_dim") || own.starts_with("grid_dim"),
        None => name.starts_with("llvm."),
    };
    instruction.opcode() == Opcode::Phi
        || instruction.is_call() && !is_fixed(&instruction.callee().name())
}

fn compares_two_of<'c>(condition: Value<'c>, values: &HashSet<Value<'c>>) -> bool {
    let (mut seen, mut pending) = (HashSet::new(), vec![condition]);
    while let Some(next) = pending.pop() {
        match next.opcode() {
            Opcode::ICmp if next.operands().all(|side| values.contains(&side)) => return true,
            Opcode::And | Opcode::Or | Opcode::Xor | Opcode::Select if seen.insert(next) => {
                pending.extend(next.operands());
            }
            _ => {}
        }
    }
    false
}
