//! Reads site numbers from the calls that fault, which LLVM may have merged.

use std::collections::HashSet;

use crate::llvm::{Block, Opcode, Value};

/// The sites that the fault `call` can report, if its block is entered `from` another.
pub fn on_edge<'c>(call: Value<'c>, from: Block<'c>) -> Vec<u32> {
    possible(call.operand(0).on_edge(from, call.block()).unwrap_or(call.operand(0)))
}

/// The numbers that `site` can be.
pub fn possible(site: Value) -> Vec<u32> {
    let (mut numbers, mut seen, mut pending) = (Vec::new(), HashSet::new(), vec![site]);
    while let Some(next) = pending.pop() {
        match next.opcode() {
            _ if !seen.insert(next) => {}
            Opcode::Phi => pending.extend(next.operands()),
            Opcode::Select => pending.extend(next.operands().skip(1)),
            _ => numbers.extend(next.as_int().map(|number| number as u32)),
        }
    }
    numbers
}

/// Each site that `function` can report to `fault`, with the branch or switch that decides it.
pub fn guarded<'c>(function: Value<'c>, fault: Value<'c>) -> Vec<(u32, Value<'c>)> {
    let calls = function.calls().into_iter().filter(|call| call.callee() == fault);
    let mut pending = Vec::from_iter(calls.map(|call| (call.block(), call.operand(0))));
    let (mut found, mut seen) = (Vec::new(), HashSet::new());
    while let Some((block, site)) = pending.pop() {
        for from in block.predecessors() {
            let site = site.on_edge(from, block).unwrap_or(site);
            if from.successors().len() > 1 {
                found.extend(possible(site).into_iter().map(|number| (number, from.terminator())));
            } else if seen.insert((from, site)) {
                pending.push((from, site));
            }
        }
    }
    found
}
