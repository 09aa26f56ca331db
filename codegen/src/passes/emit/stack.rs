//! Measures a thread's stack, and refuses a kernel whose stack its target cannot hold.

use std::collections::HashMap;

use crate::analysis::references::References;
use crate::kernel::{self, Interface};
use crate::llvm::{Module, Opcode, Value};
use crate::support::failure::{Failure, Result};
use crate::target::Target;

/// What a frame may take beside its variables: saved registers and spills. With four of these, the
/// default for recursion still fits the 16 KiB of ROCm before 6.4.
const FRAME_ALLOWANCE: usize = 1536;

pub struct Stack {
    /// The most that is in use at once, if no two variables share a place.
    deepest: usize,
    largest_variable: usize,
    /// The part of that which recursion takes, or 0.
    recursion_bytes: usize,
}

impl Stack {
    pub fn measure(module: &Module, kernel: &Interface) -> Self {
        let references = &References::new(module);
        // LLVM may have made loops of the calls.
        let recursive = references.recursive_functions(module);
        let limit = kernel.recursion_bytes.filter(|_| !recursive.is_empty());
        // A short function has few values to save.
        let allowance = |it: Value| {
            limit.map_or(0, |_| FRAME_ALLOWANCE.min(256 + 32 * it.instructions().len()))
        };
        let frame = |it: Value| variables(module, it).fold(allowance(it), usize::saturating_add);
        let known = &mut HashMap::new();
        let mut from = |roots: Vec<_>| {
            let chains = roots.into_iter().map(|root| deepest(root, references, &frame, known));
            chains.max().unwrap_or(0).saturating_add(limit.unwrap_or(0))
        };
        let all = module.definitions().into_iter().flat_map(|it| variables(module, it));
        Self {
            deepest: from(kernel::entry_points(module, &kernel.symbol)),
            largest_variable: all.max().unwrap_or(0),
            recursion_bytes: from(recursive),
        }
    }

    /// All of it, and recursion's part. Both are 0 if nothing recurses, as drivers size that stack.
    pub fn reserved(&self) -> [usize; 2] {
        if self.recursion_bytes == 0 { [0; 2] } else { [self.deepest, self.recursion_bytes] }
    }

    /// Refuses what no back end could fit, as one may crash on it.
    pub fn check_variables(&self, target: Target) -> Result<()> {
        check(self.largest_variable, target)
    }

    /// Checks the whole, given what an image, if one was made, says that its frames take.
    pub fn check(&self, frame_bytes: Option<usize>, target: Target) -> Result<()> {
        let exact = frame_bytes.filter(|_| self.recursion_bytes == 0);
        check(self.deepest.min(exact.unwrap_or(usize::MAX)), target)
    }
}

fn check(needed: usize, target: Target) -> Result<()> {
    let limit = target.isa.facts().stack_bytes;
    if needed <= limit {
        return Ok(());
    }
    let message =
        format!("needs {needed} bytes of stack for each thread, and {target} has {limit}");
    Err(Failure::refuse(message, "keep large arrays in a buffer or in shared memory"))
}

/// The bytes of the heaviest chain of calls from `function`.
///
/// A cycle counts as two frames: the one that passes the last check, and the one that fails it.
fn deepest<'c>(
    function: Value<'c>,
    references: &References<'c>,
    frame: &dyn Fn(Value) -> usize,
    known: &mut HashMap<Value<'c>, usize>,
) -> usize {
    if let Some(&bytes) = known.get(&function) {
        return bytes;
    }
    let mut reached = references.reached_from([function]);
    reached.retain(|it| it.is_function() && !it.is_declaration());
    let (cycle, callees): (Vec<_>, Vec<_>) =
        reached.into_iter().partition(|&it| references.reached_from([it]).contains(&function));
    let own = cycle.into_iter().map(|it| 2 * frame(it)).max().unwrap_or_else(|| frame(function));
    let below = callees.into_iter().map(|it| deepest(it, references, frame, known)).max();
    *known.entry(function).or_insert(own.saturating_add(below.unwrap_or(0)))
}

fn variables(module: &Module, function: Value) -> impl Iterator<Item = usize> {
    let instructions = function.blocks()[0].instructions().into_iter();
    let variables = instructions.filter(|it| it.opcode() == Opcode::Alloca);
    variables.map(|it| module.size_of(it.allocated_type()).next_multiple_of(it.align()))
}
