//! Finds what commonly slows a kernel: the checks that stay in loops, and the arrays in local memory.
//!
//! Findings are cached with their image, so they hold numbers where a user wants lines.

mod arrays;
mod checks;

use std::collections::HashMap;

use kernite_abi::proof::SYMBOL_SUFFIXES;
use nanoserde::{DeBin, SerBin};

pub use self::checks::Reasons;
use super::references::References;
use crate::kernel::{self, Interface};
use crate::llvm::{Module, Value};

/// What was found of one entry point, and of the functions that it calls.
#[derive(SerBin, DeBin)]
pub struct Findings {
    pub is_proved: bool,
    /// The site of each check in a loop, and why it stays.
    pub checks: Vec<(u32, String)>,
    pub arrays: Vec<Array>,
}

/// A variable that is not in registers.
#[derive(SerBin, DeBin)]
pub struct Array {
    /// Its place, unless LLVM made it.
    pub place: Option<u32>,
    /// How many of its bytes are in local memory, and how many in shared memory.
    pub bytes: [usize; 2],
    pub reason: String,
    /// The places at which the reason holds.
    pub causes: Vec<u32>,
}

/// Runs once the entry points are optimised, and while each fault is still a call.
///
/// `shared` has the bytes that will move to shared memory from each variable.
pub fn find<'c>(
    module: &Module<'c>,
    kernel: &Interface,
    reasons: &Reasons,
    shared: &HashMap<Value<'c>, usize>,
) -> Vec<Findings> {
    let (references, mut found) = (References::new(module), Vec::<Findings>::new());
    let mut entry_points = kernel::entry_points(module, &kernel.symbol);
    entry_points.retain(|entry| entry.name() != kernel.symbol.clone() + SYMBOL_SUFFIXES[1]);
    entry_points.sort_by_key(|entry| entry.name() == kernel.symbol);
    for entry in entry_points {
        let (reached, mut functions) = (references.reached_from([entry]), module.definitions());
        functions.retain(|it| *it == entry || reached.contains(it));
        let proved = found.first().map(|proved| &proved.checks[..]);
        let checks = checks::in_loops(entry, kernel::fault(module), reasons, proved);
        let arrays =
            functions.into_iter().flat_map(|it| arrays::in_function(module, it, shared)).collect();
        found.push(Findings { is_proved: entry.name() != kernel.symbol, checks, arrays });
    }
    found
}

/// The name of `function`, without the numbers that keep it unique.
fn label(function: Value) -> String {
    let is_number =
        |word: &&str| word.strip_prefix('k').is_some_and(|it| it.parse::<u32>().is_ok());
    let name = function.name();
    let words = name.split('.').next().unwrap_or_default().split('_');
    Vec::from_iter(words.skip_while(is_number)).join("_")
}
