//! Leaves only the loads under a stencil's tests for the edge, so that `ptxas` predicates them.
//!
//! With their arithmetic, the branches stay, and each neighbour's load waits for the last one's use.

use std::collections::HashSet;

use crate::analysis::flow::Flow;
use crate::llvm::{Block, Builder, Module, Opcode, Value, made};
use crate::support::failure::Result;
use crate::transforms::checks::{can_run_early, is_cheap, is_guarded, safe_address};

/// What a lane at the edge may have to compute for nothing.
const MOST_WORK: usize = 48;

/// One round does the innermost tests, and a stencil has at most one level for each axis.
const ROUNDS: usize = 3;

pub fn flatten(module: &Module) -> Result<()> {
    for function in module.definitions() {
        let guards =
            || Vec::from_iter(Flow::new(function).order.into_iter().filter_map(Guard::ending));
        // A single load has none to overlap with.
        if guards().len() < 2 {
            continue;
        }
        for _ in 0..ROUNDS {
            guards().into_iter().for_each(Guard::flatten);
            module.run_on(function, "simplifycfg,instsimplify,early-cse")?;
        }
        let mut loads = function.instructions();
        loads.retain(|it| it.opcode() == Opcode::Load && is_guarded(it.operand(0), function));
        // The way to a fault must stay one block.
        loads.retain(|it| it.block().terminator().opcode() != Opcode::Unreachable);
        loads.into_iter().for_each(branch_round);
        module.run_on(function, "adce")?;
    }
    Ok(())
}

/// A branch from `head` past `side`, which only loads and computes.
struct Guard<'c> {
    head: Block<'c>,
    side: Block<'c>,
}

impl<'c> Guard<'c> {
    fn ending(head: Block<'c>) -> Option<Self> {
        let (condition, ways) = (head.terminator().condition()?, head.successors());
        let side = ways[(0..2).find(|&way| ways[way].successors() == [ways[1 - way]])?];
        let safe = safe_address(head.terminator().function())?;
        let (loads, others): (Vec<_>, Vec<_>) =
            work(side).partition(|it| it.opcode() == Opcode::Load);
        let can_guard = |it: &Value<'c>| it.is_plain_access() && it.operand(0).ty() == safe.ty();
        (side.predecessors().len() == 1
            && !loads.is_empty()
            && loads.len() + others.len() <= MOST_WORK
            && loads.iter().all(can_guard)
            && others.into_iter().all(is_cheap)
            && is_of_indices(condition))
        .then_some(Self { head, side })
    }

    /// Has each load choose a safe address when the side is not taken, and LLVM can drop the branch.
    fn flatten(self) {
        let (branch, join) = (self.head.terminator(), self.side.successors()[0]);
        let (builder, function) = (Builder::before(branch), branch.function());
        let mut is_taken = branch.operand(0);
        if self.head.successors()[0] != self.side {
            is_taken = made(builder.build_not(is_taken.as_integer(), ""));
        }
        for instruction in work(self.side) {
            if instruction.opcode() == Opcode::Load {
                let (mut pointer, mut wanted) = (instruction.operand(0), is_taken);
                if is_guarded(pointer, function) {
                    wanted = builder.select(wanted, pointer.operand(0), wanted.ty().zero());
                    pointer = pointer.operand(1);
                }
                let safe = safe_address(function).expect("a guard has one");
                instruction.set_operand(0, builder.select(wanted, pointer, safe));
                instruction.remove_metadata("noundef");
            }
            instruction.move_to(&builder);
        }
        for phi in join.phis() {
            let place =
                |from| phi.incoming().iter().position(|it| it.1 == from).expect("it leads there");
            let places = [self.side, self.head].map(place);
            let chosen = builder.select(is_taken, phi.operand(places[0]), phi.operand(places[1]));
            places.into_iter().for_each(|place| phi.set_operand(place, chosen));
        }
    }
}

fn work(block: Block) -> impl Iterator<Item = Value> {
    block.instructions().into_iter().filter(|it| it.next().is_some())
}

/// Whether `condition` follows from the launch alone. One on data may rarely hold, and is worth its branch.
fn is_of_indices(condition: Value) -> bool {
    let (mut pending, mut seen) = (vec![condition], HashSet::new());
    while let Some(value) = pending.pop() {
        if value.is_instruction() && seen.insert(value) {
            match value.opcode() {
                Opcode::Load
                    if can_run_early(value) && !is_guarded(value.operand(0), value.function()) => {}
                Opcode::Load | Opcode::AtomicRMW | Opcode::AtomicCmpXchg => return false,
                _ => pending.extend(value.operands()),
            }
        }
    }
    true
}

/// Turns the choice of a safe address into a branch round `load` alone.
fn branch_round(load: Value) {
    let (choice, next) = (load.operand(0), load.next().expect("a block ends with no load"));
    let (head, side) = (load.split_before(), next.split_before());
    head.terminator().erase();
    Builder::at_end(head).located_at(load).branch(choice.operand(0), side, next.block());
    // `ptxas` would keep a register for an undefined value all round a loop.
    let loaded = Builder::before(next).phi(load.ty(), &[(load.ty().zero(), head)]);
    load.replace_uses(loaded);
    loaded.add_incoming(load, side);
    load.set_operand(0, choice.operand(1));
}
