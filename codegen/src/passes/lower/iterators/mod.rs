//! Reshapes the loops of `core`'s iterators for a warp, while their methods are still calls with names.

mod filters;
mod first_steps;
mod reductions;
mod turns;
mod zips;

use crate::llvm::{Module, Value};
use crate::support::failure::Result;
use crate::support::names;

/// The parts of `core` that iterate, or pass a call on to a closure.
const ADAPTERS: [&str; 4] =
    ["core::iter::", "core::slice::iter::", "core::array::iter::", "core::ops::function::"];

pub fn reshape(module: &Module) -> Result<()> {
    first_steps::clear_counts(module);
    zips::skip_at_once(module);
    reductions::make_loops(module)?;
    filters::flatten(module)?;
    first_steps::hoist(module)
}

/// Whether `function` looks for the next item that a filter lets through.
fn is_search(function: Value) -> bool {
    is_named(function, &["Filter", "next"]) || is_named(function, &["FilterMap", "next"])
}

/// `function` if it is of those parts, and all such that it reaches through them.
fn adapters(function: Value) -> Vec<Value> {
    let is_adapter = |it: &Value| {
        let path = names::path(&it.name());
        it.is_function()
            && !it.is_declaration()
            && names::is_in(&path, &["core"])
            && ADAPTERS.iter().any(|part| path.contains(part))
    };
    let (mut found, mut done) = (Vec::from_iter(Some(function).filter(is_adapter)), 0);
    while let Some(caller) = found.get(done) {
        for callee in caller.calls().into_iter().map(Value::callee).filter(is_adapter) {
            found.extend((!found.contains(&callee)).then_some(callee));
        }
        done += 1;
    }
    found
}

/// Whether the path of `function` ends with `name`.
fn is_named(function: Value, name: &[&str]) -> bool {
    let segments = names::segments(&names::path(&function.name()));
    Vec::from_iter(segments.iter().map(String::as_str)).ends_with(name)
}
