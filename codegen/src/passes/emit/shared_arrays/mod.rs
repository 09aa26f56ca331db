//! Moves a thread's indexed arrays from local to shared memory, in which each lane has its own bank.
//!
//! In local memory, lanes with different indices each take a cache line, and the stores of all threads outgrow
//! the caches. Of a larger array the start moves, which is the part that a stack uses most.

mod group;
mod interleave;

use std::collections::{HashMap, HashSet};

use kernite_abi::MAX_BLOCK_THREADS;

use self::group::{ALIGN, Group};
use crate::analysis::flow::Flow;
use crate::analysis::origins::GLOBAL;
use crate::kernel::{self, Interface};
use crate::llvm::{Module, Opcode, Value};
use crate::support::failure::Result;
use crate::target::{SharedArrays, Target};
use crate::transforms::block_memory::{self, Thread};
use crate::transforms::slots;

/// The cache holds this much for each of its threads, in a few lines for each warp.
const LARGEST_CACHED: usize = 32;
/// The same if all lanes have one index. Shared memory would take more of that cache than they do.
const LARGEST_IN_STEP: usize = 96;
/// A larger one lets fewer threads run at once, which only indexed accesses in a loop pay for, or so many.
const LARGEST_FREE: usize = 112;
const MANY_ACCESSES: usize = 16;

/// A proved entry point leaves room for so many threads. A block that does not fit gets the general one.
const LARGEST_PROVED_BLOCK: usize = 256;

#[derive(Default)]
pub struct Plan<'c> {
    /// The arrays, each with how many of their first bytes move.
    moves: Vec<(Group<'c>, usize)>,
    block: Option<[usize; 3]>,
    intrinsics: [&'static str; 2],
}

impl<'c> Plan<'c> {
    pub fn new(module: &Module<'c>, kernel: &Interface, target: Target) -> Self {
        // Their launches count on how many blocks fit.
        let is_free = !kernel.has_hooks && !kernel.has_grid_barrier;
        let (
            Some(SharedArrays { thread_bytes, block_bytes, processor_bytes, intrinsics }),
            Some(own),
            true,
        ) = (target.isa.shared_arrays(target.processor), block_memory::own_bytes(module), is_free)
        else {
            return Self::default();
        };
        let free = block_bytes.min(processor_bytes / kernel.min_blocks.max(1)).saturating_sub(own);
        let mut moves = Vec::new();
        for entry in kernel::entry_points(module, &kernel.symbol) {
            let largest = if entry.name() == kernel.symbol {
                MAX_BLOCK_THREADS
            } else {
                LARGEST_PROVED_BLOCK
            };
            let threads = kernel.block.map_or(largest, |it| it.iter().product());
            let mut room = thread_bytes.min(free / threads) / ALIGN * ALIGN;
            for group in worth_moving(module, entry, kernel) {
                let bytes = group.bytes.min(room);
                room -= bytes;
                moves.extend(
                    (bytes == group.bytes || bytes > LARGEST_CACHED).then_some((group, bytes)),
                );
            }
        }
        Self { moves, block: kernel.block, intrinsics }
    }

    /// How many bytes of each variable move.
    pub fn shared_bytes(&self) -> HashMap<Value<'c>, usize> {
        let each = self.moves.iter().flat_map(|(group, moved)| {
            group
                .variables
                .iter()
                .map(|(it, own)| (*it, own.len().min(moved.saturating_sub(own.start))))
        });
        each.collect()
    }

    pub fn apply(self, module: &Module<'c>) -> Result<()> {
        let mut entries = Vec::from_iter(self.moves.iter().map(|it| it.0.function()));
        entries.dedup();
        for (group, bytes) in &self.moves {
            let thread = Thread::new(module, group.function(), self.block, self.intrinsics);
            interleave::group(module, group, *bytes, &thread);
        }
        let tidy = "sroa<preserve-cfg>,adce,early-cse,instcombine<no-verify-fixpoint>";
        entries.into_iter().try_for_each(|entry| module.run_on(entry, tidy))
    }
}

/// The smallest comes first.
fn worth_moving<'c>(module: &Module<'c>, entry: Value<'c>, kernel: &Interface) -> Vec<Group<'c>> {
    let (variables, mut seen) = (slots::variables(entry), HashSet::new());
    if variables.is_empty() {
        return Vec::new();
    }
    let flow = Flow::new(entry);
    let mut groups = Vec::from_iter(
        variables.into_iter().filter_map(|it| Group::new(module, it, kernel.wraps_pointers)),
    );
    groups.retain(|group| group.variables.iter().all(|it| seen.insert(it.0)));
    // A deeper loop runs more often, and would miss the cache that shared memory takes.
    let depth = |it: Value<'c>| if flow.reaches(it.block()) { flow.depth(it.block()) } else { 0 };
    let loads = entry.instructions().into_iter().filter(|it| it.opcode() == Opcode::Load);
    let deepest =
        loads.filter(|it| it.operand(0).ty().space() == GLOBAL).map(depth).max().unwrap_or(0);
    groups.retain(|group| group.accesses.iter().any(|it| depth(it.instruction) >= deepest));
    groups.retain(|group| {
        let mut indexed = group.accesses.iter().filter(|it| !it.is_fixed());
        if group.bytes > LARGEST_FREE {
            indexed
                .enumerate()
                .any(|(earlier, it)| earlier >= MANY_ACCESSES || depth(it.instruction) > 0)
        } else {
            let pays = |pointer| group.bytes > LARGEST_IN_STEP || !is_in_step(pointer, &flow);
            group.bytes > LARGEST_CACHED && indexed.any(|it| pays(it.pointer()))
        }
    });
    groups.sort_by_key(|it| it.bytes);
    groups
}

/// Whether no load and no branch in a loop decides `pointer`, so that a warp's lanes likely agree on it.
fn is_in_step<'c>(pointer: Value<'c>, flow: &Flow<'c>) -> bool {
    let (mut pending, mut seen) = (vec![pointer], HashSet::new());
    while let Some(next) = pending.pop() {
        let agrees = match next.opcode() {
            Opcode::Phi => flow.headers(next.block()).first() == Some(&next.block()),
            Opcode::Call => next.is_call_to("llvm.u") || next.is_call_to("llvm.s"),
            opcode => !matches!(opcode, Opcode::Load | Opcode::AtomicRMW | Opcode::AtomicCmpXchg),
        };
        if !agrees {
            return false;
        }
        let is_inside =
            |it: Value<'c>| flow.depth(it.block()) > 0 || flow.depth(pointer.block()) == 0;
        pending.extend(
            next.operands().filter(|&it| it.is_instruction() && is_inside(it) && seen.insert(it)),
        );
    }
    true
}
