//! Carries the key of the best item so far round a loop. `max_by` and `min_by` work it out anew for each comparison.

use std::collections::{HashMap, HashSet};

use super::Loop;
use crate::analysis::dominance::Dominators;
use crate::analysis::flow::Flow;
use crate::llvm::{Builder, Module, Opcode, Value};
use crate::support::failure::Result;
use crate::transforms::checks::{Copies, can_run_early, is_cheap};

pub fn carry(module: &Module) -> Result<()> {
    for function in module.definitions() {
        let flow = Flow::new(function);
        let dominators = Dominators::new(&flow);
        let loops = Loop::all_in(&flow).into_iter().filter(|it| it.header == it.latch);
        if loops.filter_map(|it| carry_in(it, &dominators)).count() > 0 {
            module.run_on(function, "early-cse,adce")?;
        }
    }
    Ok(())
}

/// What chooses the best item, with one select for each of its parts.
struct Choice<'c> {
    condition: Value<'c>,
    /// The operand that keeps the old item.
    old_way: usize,
}

fn carry_in<'c>(each: Loop<'c>, dominators: &Dominators<'c>) -> Option<()> {
    let Loop { entry, header, latch } = each;
    let chosen = each.phis().filter_map(|phi| {
        let next = phi.on_edge(latch, header).filter(|it| it.opcode() == Opcode::Select)?;
        let old_way = (1..3).find(|&way| next.operand(way) == phi)?;
        Some((phi, next.operand(3 - old_way), Choice { condition: next.operand(0), old_way }))
    });
    let mut chosen = Vec::from_iter(chosen);
    let Choice { condition, old_way } = chosen.first()?.2;
    chosen.retain(|(.., it)| (it.condition, it.old_way) == (condition, old_way));

    // What is computed from the best item alone, each with the same for the new one.
    let mut twins = HashMap::<_, _>::from_iter(chosen.iter().map(|&(phi, new, _)| (phi, new)));
    let instructions = header.instructions();
    let has_effect = |it: &Value| {
        !matches!(it.opcode(), Opcode::Phi | Opcode::Br) && !is_pure(*it) && !is_read(*it)
    };
    let can_load = entry.successors().len() == 1 && !instructions.iter().any(has_effect);
    let mut keys = Vec::new();
    for &own in instructions.iter().filter(|&&it| is_pure(it) || can_load && is_read(it)) {
        let twin_of =
            |it| twins.get(&it).copied().or(dominators.is_available(it, entry).then_some(it));
        let Some(operands) = own.operands().map(twin_of).collect::<Option<Vec<_>>>() else {
            continue;
        };
        let is_twin = |it: &&Value<'c>| {
            let is_swapped = || commutes(own) && it.operands().eq(operands.iter().rev().copied());
            (it.opcode(), it.ty()) == (own.opcode(), own.ty())
                && (own.opcode() != Opcode::GetElementPtr || it.indexing().0 == own.indexing().0)
                && (it.operands().eq(operands.iter().copied()) || is_swapped())
        };
        if let Some(&twin) = instructions.iter().find(is_twin).filter(|&&it| it != own) {
            twins.insert(own, twin);
            keys.push(own);
        }
    }
    let wanted = HashSet::from_iter(keys.iter().copied());
    let count = keys.len();
    keys.retain(|key| !key.users().iter().all(|it| wanted.contains(it)));
    // Each costs a select.
    (count > 2 * keys.len()).then_some(())?;

    let [mut first, mut new] = [(); 2].map(|()| Copies::new(wanted.clone()));
    for &(phi, item, _) in &chosen {
        first.set(phi, phi.on_edge(entry, header).expect("it is a phi"));
        new.set(phi, item);
    }
    let [before, last] = [entry, latch].map(|it| Builder::before(it.terminator()));
    let ends = Vec::from_iter(keys.iter().map(|&key| (first.of(&before, key), new.of(&last, key))));
    for (key, (first, new)) in keys.into_iter().zip(ends) {
        let carried = Builder::before(instructions[0]).phi(key.ty(), &[(first, entry)]);
        let [yes, no] = if old_way == 1 { [carried, new] } else { [new, carried] };
        carried.add_incoming(last.select(condition, yes, no), latch);
        key.replace_uses(carried);
    }
    Some(())
}

/// A second `freeze` could choose another value.
fn is_pure(instruction: Value) -> bool {
    !matches!(instruction.opcode(), Opcode::Freeze | Opcode::Load)
        && (is_cheap(instruction)
            || can_run_early(instruction)
            || instruction.opcode() == Opcode::FDiv)
}

fn is_read(instruction: Value) -> bool {
    instruction.opcode() == Opcode::Load && instruction.is_plain_access()
}

fn commutes(instruction: Value) -> bool {
    use Opcode::*;
    matches!(instruction.opcode(), Add | Mul | And | Or | Xor | FAdd | FMul)
}
