//! Bounds the code that inlining and unrolling make.
//!
//! LLVM obeys `alwaysinline` and unroll hints at any size, and its own limits hold for one call or
//! one loop at a time. A few lines of Rust could then take hours to compile.

pub mod cold;
mod unrolling;

use std::collections::HashMap;

pub use self::unrolling::limit_unrolling;
use crate::analysis::calls::callees_first;
use crate::analysis::panics::is_panic;
use crate::llvm::{AttributeLoc, Module, Value};
use crate::support::names;

/// The most unoptimised instructions in a function that is copied into several callers.
const LARGEST_COPY: usize = 12_000;
/// The most in all the copies of one function.
const ALL_COPIES: usize = 400_000;

/// What a check counts for, as the back ends take more than linear time in a function's exits.
const CHECK: usize = 40;

/// Keeps as calls those functions that were to be inlined everywhere and would grow too large.
pub fn limit_inlining(module: &Module) {
    let mut sizes = HashMap::new();
    for function in callees_first(module).into_iter().filter(|it| it.has_attribute("alwaysinline"))
    {
        let weight = |call: Value| match call.callee() {
            callee if callee.is_function() && is_panic(callee) => CHECK,
            callee => sizes.get(&callee).copied().unwrap_or(0),
        };
        let inlined: usize = function.calls().into_iter().map(weight).sum();
        let size = function.instructions().len() + inlined;
        let calls = function.call_sites();
        // `ptxas` has a product wait at once if it is in flight across a call. Most of these is for other targets.
        let is_large = size > LARGEST_COPY
            && !names::path(&function.name()).contains("kernite::kernel::warpgroup::");
        if calls.len() > 1 && (is_large || size * calls.len() > ALL_COPIES) {
            for holder in calls.into_iter().chain([function]) {
                holder.remove_attributes(AttributeLoc::Function, &["alwaysinline", "inlinehint"]);
            }
            function.add_attributes(AttributeLoc::Function, &["noinline"]);
        } else {
            sizes.insert(function, size);
        }
    }
}
