//! Makes selects of a branch whose ways only choose values, as in a merge or a small `match`.
//!
//! LLVM leaves one that chooses more than two. Lanes that differ then run each way in turn.

use std::collections::HashSet;

use crate::analysis::flow::Flow;
use crate::llvm::{Block, Builder, IntPredicate, Machine, Module, Opcode, Value};
use crate::support::failure::Result;
use crate::transforms::checks::is_cheap;

/// What all lanes may have to compute for nothing. A choice costs no more than the moves on its ways.
const MOST_WORK: usize = 5;
const MOST_SELECTS: usize = 12;

/// One round does the innermost branches.
const ROUNDS: usize = 3;

pub fn make(module: &Module, machine: &Machine) -> Result<()> {
    let mut rounds = 0;
    while rounds < ROUNDS {
        module.definitions().into_iter().flat_map(Value::blocks).for_each(part_shared_way);
        let blocks =
            module.definitions().into_iter().flat_map(|function| Flow::new(function).order);
        if blocks.filter(|&block| flatten(block)).count() == 0 {
            break;
        }
        module.run_for(machine, "function(simplifycfg)")?;
        rounds += 1;
    }
    if rounds == 0 {
        Ok(())
    } else {
        module.run_for(machine, "function(instcombine<no-verify-fixpoint>)")
    }
}

/// Gives each branch its own copy of an empty `side` that only they share, as in a comparison of tuples.
fn part_shared_way(side: Block) {
    let ([join], [_]) = (&side.successors()[..], &side.instructions()[..]) else { return };
    let branches = side.predecessors();
    let only_chooses = |from: &Block| {
        from.terminator().condition().is_some()
            && from.successors().contains(join)
            && from.instructions().into_iter().all(|it| it.next().is_none() || is_cheap(it))
    };
    if *join != side && branches.iter().all(only_chooses) {
        for &from in branches.iter().skip(1) {
            let copy = side.duplicate();
            from.redirect(side, copy);
            for phi in join.phis() {
                phi.add_incoming(phi.on_edge(side, *join).expect("it is a phi"), copy);
            }
        }
    }
}

/// One of a branch's edges, and the block from which it enters the place where the ways meet.
struct Way<'c> {
    /// The value of the branch's operand that takes it. None stands for all others.
    case: Option<Value<'c>>,
    last: Block<'c>,
}

/// Gives all ways from `block` the same values, so that LLVM can drop the branch.
fn flatten<'c>(block: Block<'c>) -> bool {
    let Some((join, ways)) = ways_from(block) else { return false };
    let mut sides = Vec::from_iter(ways.iter().map(|way| way.last));
    let mut seen = HashSet::from([block]);
    sides.retain(|&side| seen.insert(side));
    let work = Vec::from_iter(
        sides.iter().flat_map(|it| it.instructions()).filter(|it| it.next().is_some()),
    );
    let mut phis = join.instructions();
    phis.retain(|&phi| phi.opcode() == Opcode::Phi);
    let value = |phi: Value<'c>, way: &Way<'c>| {
        phi.incoming().iter().position(|it| it.1 == way.last).expect("the way leads there")
    };
    let differing = |&phi: &Value<'c>| {
        let first = phi.operand(value(phi, &ways[0]));
        ways.iter().filter(|way| phi.operand(value(phi, way)) != first).count()
    };
    let (selects, others): (Vec<Value>, Vec<_>) =
        work.iter().partition(|it| it.opcode() == Opcode::Select);
    let choices: usize = phis.iter().map(differing).sum();
    if choices == 0 || choices + selects.len() > MOST_SELECTS || others.len() > MOST_WORK {
        return false;
    }

    let (builder, tested) = (Builder::before(block.terminator()), block.terminator().operand(0));
    work.into_iter().for_each(|instruction| instruction.move_to(&builder));
    for phi in phis {
        let places = Vec::from_iter(ways.iter().map(|way| value(phi, way)));
        let first = phi.operand(places[0]);
        let chosen = ways.iter().zip(&places).fold(first, |other, (way, &place)| match way.case {
            Some(case) if phi.operand(place) != first => {
                let is_flag = case == tested.ty().constant(1) && tested.ty().bits() == Some(1);
                let is_taken =
                    if is_flag { tested } else { builder.compare(IntPredicate::EQ, tested, case) };
                builder.select(is_taken, phi.operand(place), other)
            }
            _ => other,
        });
        let is_own =
            |(_, (_, from)): &(usize, (Value, Block<'c>))| ways.iter().any(|it| it.last == *from);
        phi.incoming()
            .into_iter()
            .enumerate()
            .filter(is_own)
            .for_each(|(place, _)| phi.set_operand(place, chosen));
    }
    true
}

/// Where most ways from `block` meet, if they pass only harmless instructions, and those ways.
fn ways_from(block: Block) -> Option<(Block, Vec<Way>)> {
    let (branch, successors) = (block.terminator(), block.successors());
    let cases = match branch.condition() {
        Some(condition) => vec![Some(condition.ty().constant(1)), None],
        None if branch.opcode() == Opcode::Switch => {
            [None].into_iter().chain(branch.cases().into_iter().map(Some)).collect()
        }
        None => return None,
    };
    let onward = |side: Block<'_>| {
        let is_pure = side.instructions().into_iter().all(|it| it.next().is_none() || is_cheap(it));
        side.successors().len() == 1 && is_pure && side.predecessors().len() == 1
    };
    let mut ways = Vec::from_iter(cases.into_iter().zip(successors).map(|(case, to)| {
        if onward(to) {
            (to.successors()[0], Way { case, last: to })
        } else {
            (to, Way { case, last: block })
        }
    }));
    let join = ways
        .iter()
        .map(|it| it.0)
        .max_by_key(|&join| ways.iter().filter(|it| it.0 == join).count())?;
    ways.retain(|it| it.0 == join);
    ways.sort_by_key(|it| it.1.case.is_some());
    (join != block).then(|| (join, ways.into_iter().map(|it| it.1).collect()))
}
