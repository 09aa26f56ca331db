//! Keeps a function's values in variables while a pass rewires its blocks.

use std::collections::{HashMap, HashSet};

use crate::analysis::flow::Flow;
use crate::llvm::{Block, Module, Opcode, Value};
use crate::support::failure::Result;

/// Leaves no phi, and no value that another block uses. Returns the variables that now hold them.
pub fn demote<'c>(module: &Module<'c>, function: Value<'c>) -> Result<Vec<Value<'c>>> {
    let own = HashSet::<_>::from_iter(variables(function));
    module.run_on(function, "reg2mem")?;
    // Both halves of a split edge get its loop's description, with which LLVM could not join them again.
    let flow = Flow::new(function);
    for &block in &flow.order {
        if block.successors().into_iter().all(|to| flow.is_forward([block, to])) {
            block.terminator().remove_metadata("llvm.loop");
        }
    }
    Ok(variables(function).into_iter().filter(|it| !own.contains(it)).collect())
}

pub fn variables(function: Value) -> Vec<Value> {
    function.instructions().into_iter().filter(|it| it.opcode() == Opcode::Alloca).collect()
}

/// For each block, those of `slots` that may be read from its start before they are written.
pub fn live<'c>(slots: &[Value<'c>]) -> HashMap<Block<'c>, Vec<Value<'c>>> {
    let (mut live, mut places) = (HashMap::<_, Vec<_>>::new(), HashMap::new());
    let mut predecessors = HashMap::new();
    if let Some(slot) = slots.first() {
        places.extend(slot.function().instructions().into_iter().zip(0..));
        predecessors.extend(slot.function().blocks().into_iter().map(|it| (it, it.predecessors())));
    }
    for &slot in slots {
        let mut accesses = slot.users();
        accesses.sort_by_key(|it| places[it]);
        let stores = accesses.iter().filter(|it| it.opcode() == Opcode::Store);
        let written = HashSet::<_>::from_iter(stores.map(|it| it.block()));
        accesses.dedup_by_key(|it| it.block());
        let loads = accesses.into_iter().filter(|it| it.opcode() == Opcode::Load);
        let (mut pending, mut seen) = (Vec::from_iter(loads.map(Value::block)), HashSet::new());
        while let Some(block) = pending.pop() {
            if seen.insert(block) {
                live.entry(block).or_default().push(slot);
                pending.extend(predecessors[&block].iter().filter(|it| !written.contains(it)));
            }
        }
    }
    live
}
