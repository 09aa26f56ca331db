//! Refuses a kernel that reaches something that no GPU has, and shows the way to it.
//!
//! By now every call is direct and every such thing is a declaration. Runs after constants are
//! folded, so that a path which only the host would take does not count.

mod cause;

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet, VecDeque};

use self::cause::Cause;
use crate::analysis::references::{Reference, References};
use crate::llvm::{Frame, Module, Value};
use crate::passes::import::gather::Absences;
use crate::support::failure::{Failure, Result};
use crate::support::names;
use crate::{Call, Diagnostic, kernel};

struct Offence {
    cause: Cause,
    calls: Vec<Call>,
    /// Whether it only frees or closes something, which another offence must have made.
    is_cleanup: bool,
}

pub fn check(module: &Module, absences: &Absences) -> Result<()> {
    let references = References::new(module);
    let mut ways: HashMap<Value, Vec<Reference>> = HashMap::from([(kernel::entry(module), vec![])]);
    let mut pending = VecDeque::from([kernel::entry(module)]);
    let mut offences = Vec::new();
    while let Some(symbol) = pending.pop_front() {
        for &reference in references.from(symbol) {
            let way = [&ways[&symbol][..], &[reference]].concat();
            if let Some(cause) = Cause::of(reference.to, absences) {
                offences.push(offence(cause, &way));
            } else if let Entry::Vacant(unvisited) = ways.entry(reference.to) {
                unvisited.insert(way);
                pending.push_back(reference.to);
            }
        }
    }
    if offences.is_empty() { Ok(()) } else { Err(Failure::Refused(one_for_each_mistake(offences))) }
}

fn offence(cause: Cause, way: &[Reference]) -> Offence {
    let places = way.iter().filter_map(|reference| reference.place);
    let frames: Vec<Frame> = places.flat_map(|place| place.frames().into_iter().rev()).collect();
    let target = way.last().expect("a way has a step").to;
    let symbols = frames.iter().map(|frame| frame.symbol.clone()).chain([target.name()]);
    let paths: Vec<_> = symbols.map(|symbol| names::path(&symbol)).collect();

    let users: Vec<_> = (0..frames.len()).filter(|&index| frames[index].is_users()).collect();
    let is_static = matches!(cause, Cause::MutableStatic(_));
    let calls = users.iter().map(|&index| {
        let (verb, callee) =
            if index + 1 == frames.len() || is_static && users.last() == Some(&index) {
                cause.describe_use(target, &paths[frames.len()])
            } else {
                ("calls", format!("`{}`", names::short(&paths[index + 1])))
            };
        let location = frames[index].location.clone();
        Call { caller: names::short(&paths[index]), verb: verb.into(), callee, location }
    });
    let calls = calls.collect();

    let beyond = &paths[users.last().map_or(0, |last| last + 1)..];
    let is_cleanup =
        paths.iter().any(|path| path.contains("::drop_in_place") || path.ends_with("dealloc"));
    Offence { cause: cause.seen_through(beyond), calls, is_cleanup }
}

/// The first offence of each cause, in the order of the source.
fn one_for_each_mistake(mut offences: Vec<Offence>) -> Vec<Diagnostic> {
    if offences.iter().any(|offence| !offence.is_cleanup) {
        offences.retain(|offence| !offence.is_cleanup);
    }
    // A `static` behind a lock is one mistake.
    if offences.iter().any(|offence| matches!(offence.cause, Cause::MutableStatic(_))) {
        offences.retain(|offence| offence.cause != Cause::Lock);
    }
    // A missing body is often only a part of another mistake.
    if offences.iter().any(|offence| !matches!(offence.cause, Cause::Absent(..))) {
        offences.retain(|offence| !matches!(offence.cause, Cause::Absent(..)));
    }
    let position = |call: &Call| (call.location.line, call.location.column);
    offences.sort_by_cached_key(|offence| offence.calls.iter().map(position).collect::<Vec<_>>());
    let mut seen = HashSet::new();
    offences.retain(|offence| seen.insert(offence.cause.kind()));
    offences
        .into_iter()
        .map(|offence| Diagnostic { calls: offence.calls, ..offence.cause.explain() })
        .collect()
}
