//! Has a loop over a `filter` take one item in each turn, and go round again if that is refused.
//!
//! `next` searches in a loop of its own, in which each lane goes on to another place. Neighbouring lanes
//! then no longer read neighbouring elements.

use std::collections::HashSet;

use super::turns::{ALIGN, Turns, variable};
use super::{adapters, is_search};
use crate::analysis::dominance::Dominators;
use crate::analysis::flow::Flow;
use crate::llvm::{Block, Builder, IntPredicate, Module, Opcode, Value};
use crate::support::failure::Result;
use crate::support::names;

/// Follows each such `next` while that is inlined.
const MARKER: &str = "kernite.found_item";

pub fn flatten(module: &Module) -> Result<()> {
    let marker = module.declare(MARKER, module.context.void().function(&[]));
    let headers = module.definitions().into_iter().flat_map(|it| Flow::new(it).all_headers());
    for call in
        Vec::from_iter(headers.flat_map(Block::instructions)).into_iter().filter(|it| it.is_call())
    {
        let parts = adapters(call.callee());
        if parts.iter().copied().any(is_search) && !call.is_convergent() {
            parts.into_iter().for_each(Value::force_inline);
            Builder::after(call, call.function()).call(marker, &[]);
        }
    }
    if !marker.users().is_empty() {
        module.run("always-inline")?;
    }
    while let Some(&found) = marker.call_sites().first() {
        module.run_on(found.function(), "reg2mem")?;
        join(module, found);
        let function = found.function();
        found.erase();
        module.run_on(function, "sroa")?;
        hoist_fields(module, function);
    }
    marker.erase();
    Ok(())
}

/// A field's address that lives from one turn to the next is a phi, which keeps its variable in memory.
fn hoist_fields(module: &Module, function: Value) {
    let start = function.first_instruction().skip_allocas();
    let is_early = |it: Value| it.opcode() == Opcode::Alloca && it.skip_allocas() == start;
    for phi in function.instructions() {
        if phi.opcode() == Opcode::Phi
            && let Some((base, offset)) = only_source(phi)
            && (is_early(base) || function.parameters().contains(&base))
            && base.ty().is_pointer_type()
        {
            let (byte, offset) = (module.context.int(8), module.context.int(64).constant(offset));
            phi.replace_uses(Builder::before(start).offset(byte, base, offset));
        }
    }
}

/// The base and offset that `phi` has whenever it has a value.
fn only_source(phi: Value) -> Option<(Value, usize)> {
    let (mut pending, mut seen, mut found) = (vec![phi], HashSet::new(), None);
    while let Some(value) = pending.pop() {
        if value.opcode() == Opcode::Phi {
            pending.extend(value.operands().filter(|&it| seen.insert(it)));
        } else if !value.is_undefined() {
            let source = value.base_and_offset();
            (*found.get_or_insert(source) == source).then_some(())?;
        }
    }
    found
}

/// Makes the searches before the instruction `found` part of the loop round it.
fn join<'c>(module: &Module<'c>, found: Value<'c>) -> Option<()> {
    let (function, word) = (found.function(), module.context.int(32));
    let flow = Flow::new(function);
    let (dominators, end) =
        (Dominators::new(&flow), Some(found.block()).filter(|&it| flow.reaches(it))?);
    let outer = *flow.headers(end).first()?;
    let is_in_step = |&block: &Block<'c>| {
        flow.headers(block).contains(&outer) && !dominators.is_available(found, block)
    };
    let step = Vec::from_iter(flow.order.iter().copied().filter(is_in_step));
    let is_search = |&block: &Block<'c>| flow.headers(block).starts_with(&[block, outer]);
    let headers = Vec::from_iter([outer].into_iter().chain(step.iter().copied().filter(is_search)));
    (headers.len() > 1).then_some(())?;

    let mut froms = Vec::from_iter(headers.iter().map(|it| it.predecessors()));
    let entries = Vec::from_iter(froms[0].extract_if(.., |from| flow.is_forward([*from, outer])));
    let Turns { start, resumptions } = Turns::new(module, &entries, &headers);
    // `step_by` tries its first item before it starts to search.
    let has_tried = variable(module, function);
    Builder::before(start.terminator()).store(word.zero(), has_tried, ALIGN);
    for call in step.iter().flat_map(|it| it.instructions()).filter(|it| it.is_call()) {
        let name = call.callee().name();
        if names::is_rust(&name) && !names::is_in(&names::path(&name), names::STANDARD) {
            Builder::before(call).store(word.constant(1), has_tried, ALIGN);
        }
    }
    for ((header, froms), resumption) in headers.into_iter().zip(froms).zip(resumptions) {
        let gate = function.add_block();
        let builder = Builder::at_end(gate);
        let tried =
            builder.compare(IntPredicate::NE, builder.load(word, has_tried, ALIGN), word.zero());
        builder.branch(tried, resumption, header);
        for from in froms {
            from.redirect(header, if flow.is_forward([from, header]) { gate } else { resumption });
        }
    }
    Some(())
}
