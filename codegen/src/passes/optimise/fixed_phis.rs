//! Replaces the phis that can only be one value, where LLVM does not see that.

use crate::analysis::dominance::{Dominators, conditions_on_edge};
use crate::analysis::flow::Flow;
use crate::analysis::loops::gains::base;
use crate::llvm::{Builder, Module, Opcode, Value};

const MOST_PHIS: usize = 32;

/// Those that are one value or nothing yet, as a field of an `Option` often is.
///
/// LLVM does not follow a cycle of phis past `undef`. A pointer in one keeps its variable in memory.
pub fn replace_options(module: &Module) {
    // A value from a loop could be that of an earlier turn.
    replace(module, |phi, flow, _| {
        sole_source(phi).filter(|it| !it.is_instruction() || flow.depth(it.block()) == 0)
    });
}

/// Those that are a condition, or the constant that a branch has shown it to be.
///
/// LLVM makes them of a stencil's repeated tests for the edge, which then tell a proof nothing.
pub fn replace_conditions(module: &Module) {
    replace(module, |phi, _, dominators| {
        let condition = phi.operands().find(|it| it.ty().bits() == Some(1) && !it.is_constant())?;
        let is_same = |&(way, from): &(Value, _)| {
            let known = || [dominators.conditions(from), conditions_on_edge(from, phi.block())];
            way == condition
                || way.as_int().is_some_and(|it| known().concat().contains(&(condition, it != 0)))
        };
        phi.incoming().iter().all(is_same).then_some(condition)
    });
}

/// Those that are the same address on each way, which LLVM makes so as not to compute it again.
///
/// A local array with such an address cannot go to registers.
pub fn replace_addresses(module: &Module) {
    for function in module.definitions() {
        let flow = Flow::new(function);
        let dominators = Dominators::new(&flow);
        for (block, dominator) in flow.dominators() {
            for phi in block.phis() {
                let first = phi.operand(0);
                let is_same = |way: Value| {
                    way.is_instruction()
                        && way.opcode() == Opcode::GetElementPtr
                        && way.operand_count() == 2
                        && way.operands().eq(first.operands())
                        && way.indexing().0 == first.indexing().0
                };
                let is_available = |it| dominator.is_some_and(|at| dominators.is_available(it, at));
                if phi.operands().all(is_same)
                    && base(first).opcode() == Opcode::Alloca
                    && first.operands().all(is_available)
                {
                    let builder = Builder::after(phi, function);
                    phi.replace(builder.offset(
                        first.indexing().0,
                        first.operand(0),
                        first.operand(1),
                    ));
                }
            }
        }
    }
}

fn replace<'c>(
    module: &Module<'c>,
    value_of: impl Fn(Value<'c>, &Flow<'c>, &Dominators<'c>) -> Option<Value<'c>>,
) {
    for function in module.definitions() {
        let flow = Flow::new(function);
        let dominators = Dominators::new(&flow);
        for (block, dominator) in flow.dominators() {
            let Some(dominator) = dominator else { continue };
            for phi in block.phis() {
                if let Some(value) = value_of(phi, &flow, &dominators)
                    && dominators.is_available(value, dominator)
                {
                    phi.replace(value);
                }
            }
        }
    }
}

fn sole_source(phi: Value) -> Option<Value> {
    let (mut phis, mut done, mut source) = (vec![phi], 0, None);
    while let Some(&next) = phis.get(done) {
        for way in next.operands().filter(|it| !it.is_undefined()) {
            if way.opcode() == Opcode::Phi && phis.len() < MOST_PHIS {
                phis.extend((!phis.contains(&way)).then_some(way));
            } else if *source.get_or_insert(way) != way {
                return None;
            }
        }
        done += 1;
    }
    source
}
