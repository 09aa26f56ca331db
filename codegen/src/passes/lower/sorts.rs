//! Turns the recursion in `core`'s sorts into loops, which keep what they need in small arrays.
//!
//! A recursive call saves a whole frame, and a GPU reserves the deepest stack for every thread that
//! it can hold: gigabytes for a sort. The comparisons keep their order, so the result is the host's.

use std::collections::{HashMap, HashSet};

use super::panics::Sites;
use crate::analysis::panics::user_line;
use crate::kernel;
use crate::llvm::{Block, Builder, IntPredicate, Module, Opcode, Type, Value, made};
use crate::support::names;

/// Quicksort gives up after two levels for each bit of the length, so this serves 2³³ elements.
const QUICKSORT_DEPTH: usize = 64;
/// The search for a pivot keeps an eighth of the elements at each level, or less.
const PIVOT_DEPTH: usize = 12;

pub fn remove_recursion(module: &Module, sites: &mut Sites) {
    for function in module.definitions() {
        let mut calls = function.call_sites();
        calls.retain(|call| call.function() == function);
        let path = if calls.is_empty() { continue } else { names::path(&function.name()) };
        if !path.starts_with("core::slice::sort::") {
            continue;
        }
        for call in &calls {
            call.split_before();
            call.next().expect("it is no terminator").split_before();
        }
        let mut variables = function.instructions();
        variables
            .retain(|it| it.opcode() == Opcode::Alloca && module.size_of(it.allocated_type()) > 0);
        // All levels will share the variables. A comparison that itself sorts may not allow that.
        if variables.iter().all(|&variable| ends_before(variable, &calls)) {
            let depth =
                if names::last(&path) == "quicksort" { QUICKSORT_DEPTH } else { PIVOT_DEPTH };
            let location = user_line(calls[0]);
            let site = sites.number(module, "stack overflow: the slice is too long", location);
            make_loop(module, function, &calls, depth, site);
        }
    }
}

/// Whether each life of `variable` ends before the next of `calls`, which have blocks of their own.
fn ends_before<'c>(variable: Value<'c>, calls: &[Value<'c>]) -> bool {
    let is_marker = |it: Value, edge: &str| it.is_call_to(edge) && it.operand(0) == variable;
    let mut pending = variable.users();
    pending.retain(|&it| is_marker(it, "llvm.lifetime.start"));
    let (has_start, mut seen) = (!pending.is_empty(), HashSet::new());
    while let Some(first) = pending.pop() {
        let mut onward = std::iter::successors(Some(first), |it| it.next());
        if !onward.any(|it| is_marker(it, "llvm.lifetime.end")) {
            let later = first.block().successors().into_iter().filter(|&it| seen.insert(it));
            pending.extend(later.map(|block| block.instructions()[0]));
        }
    }
    has_start && calls.iter().all(|call| !seen.contains(&call.block()))
}

fn make_loop<'c>(
    module: &Module<'c>,
    function: Value<'c>,
    calls: &[Value<'c>],
    max_depth: usize,
    site: Value<'c>,
) {
    let (word, byte) = (module.context.int(32), module.context.int(8));
    let first = function.first_instruction().skip_allocas();
    let (entry, start) = (first.split_before(), first.block());
    let prologue = Builder::before(entry.terminator()).located_at(calls[0]);
    let array = |ty: Type<'c>, len: usize| Array {
        start: prologue.alloca(module.context.bytes(module.size_of(ty) * len), 8),
        ty,
    };
    let resumptions = Vec::from_iter(calls.iter().map(|call| call.block().successors()[0]));

    let mut parameters = Vec::new();
    for (n, parameter) in function.parameters().into_iter().enumerate() {
        if calls.iter().any(|call| call.operand(n) != parameter) {
            let phi = Builder::before(first).phi(parameter.ty(), &[]);
            parameter.replace_uses(phi);
            phi.add_incoming(parameter, entry);
            parameters.push((n, phi));
        }
    }
    let (zero, one) = (word.zero(), word.constant(1));
    let result = Some(calls[0].ty()).filter(|ty| !ty.is_void_type()).map(|ty| array(ty, 1));
    for (call, resumption) in calls.iter().zip(&resumptions) {
        let builder = Builder::before(resumption.instructions()[0]);
        result.iter().for_each(|result| call.replace_uses(result.load(&builder, zero)));
    }

    // Each value that outlasts a call gets a variable, and an array that holds it for each level.
    let mut saved = Vec::new();
    for value in function.instructions().into_iter().filter(|it| it.block() != entry) {
        let live = blocks_entered_with(value);
        if resumptions.iter().any(|block| live.contains(block)) {
            let current = array(value.ty(), 1);
            keep_in(current, value, zero);
            saved.push((current, live));
        }
    }
    // In one variable, the arrays can share their place with those of the next step of the sort.
    let types = Vec::from_iter(saved.iter().map(|(current, _)| current.ty).chain([byte]));
    let size = |ty| (module.size_of(ty) * max_depth).next_multiple_of(8);
    let mut start_of_next = array(byte, types.iter().copied().map(size).sum()).start;
    let mut arrays = Vec::from_iter(types.into_iter().map(|ty| {
        let after = prologue.offset(byte, start_of_next, word.constant(size(ty)));
        Array { start: std::mem::replace(&mut start_of_next, after), ty }
    }));
    let (depth, callers) = (array(word, 1), arrays.pop().expect("it was the last"));
    depth.store(&prologue, zero, zero);

    let [leave, exit, pop, overflow] = [(); 4].map(|()| function.add_block());
    let at_end = |block| Builder::at_end(block).located_at(calls[0]);
    for ret in function.instructions().into_iter().filter(|it| it.opcode() == Opcode::Return) {
        let builder = Builder::before(ret);
        result.iter().for_each(|result| result.store(&builder, zero, ret.operand(0)));
        builder.jump(leave);
        ret.erase();
    }
    let builder = at_end(leave);
    let level = depth.load(&builder, zero);
    builder.branch(builder.compare(IntPredicate::ULT, zero, level), pop, exit);
    at_end(exit).ret(result.map(|result| result.load(&at_end(exit), zero)));
    at_end(overflow).call(kernel::fault(module), &[site]);
    made(at_end(overflow).build_unreachable());

    let builder = at_end(pop);
    let outer = builder.binary(Opcode::Sub, level, one);
    depth.store(&builder, zero, outer);
    let cases = Vec::from_iter(resumptions.iter().copied().enumerate());
    let caller = if calls.len() > 1 { callers.load(&builder, outer) } else { byte.zero() };
    builder.switch(caller, &cases[1..], resumptions[0]);

    for (n, (call, resumption)) in calls.iter().zip(&resumptions).enumerate() {
        let (builder, push) = (Builder::before(*call), function.add_block());
        let level = depth.load(&builder, zero);
        let has_room = builder.compare(IntPredicate::ULT, level, word.constant(max_depth));
        builder.branch(has_room, push, overflow);
        let (saving, restoring) = (at_end(push), Builder::before(resumption.instructions()[0]));
        for ((current, _), levels) in
            saved.iter().zip(&arrays).filter(|((_, live), _)| live.contains(resumption))
        {
            levels.store(&saving, level, current.load(&saving, zero));
            current.store(&restoring, zero, levels.load(&restoring, outer));
        }
        callers.store(&saving, level, byte.constant(n));
        depth.store(&saving, zero, saving.binary(Opcode::Add, level, one));
        saving.jump(start);
        parameters.iter().for_each(|&(n, phi)| phi.add_incoming(call.operand(n), push));
    }
    for call in calls {
        call.next().expect("its jump follows").erase();
        call.erase();
    }
}

/// The blocks at whose start `value` is still needed.
fn blocks_entered_with(value: Value) -> HashSet<Block> {
    let (mut pending, mut live) = (Vec::new(), HashSet::new());
    for user in value.users() {
        pending.extend(uses(user, value).map(|(_, place)| place.block()));
    }
    while let Some(block) = pending.pop() {
        if block != value.block() && live.insert(block) {
            pending.extend(block.predecessors());
        }
    }
    live
}

/// Each operand of `user` that is `value`, and the instruction before which it must be at hand.
fn uses<'c>(user: Value<'c>, value: Value<'c>) -> impl Iterator<Item = (usize, Value<'c>)> {
    let numbers = (0..user.operand_count()).filter(move |&n| user.operand(n) == value);
    numbers.map(move |n| match user.opcode() {
        Opcode::Phi => (n, user.incoming()[n].1.terminator()),
        _ => (n, user),
    })
}

/// Has each use of `value` read `variable`.
fn keep_in<'c>(variable: Array<'c>, value: Value<'c>, zero: Value<'c>) {
    // A phi must have one value for two edges from one block.
    let mut loads = HashMap::new();
    for user in value.users() {
        for (n, place) in uses(user, value) {
            let load = || variable.load(&Builder::before(place), zero);
            user.set_operand(n, *loads.entry(place).or_insert_with(load));
        }
    }
    variable.store(&Builder::after(value, value.function()), zero, value);
}

#[derive(Clone, Copy)]
struct Array<'c> {
    start: Value<'c>,
    ty: Type<'c>,
}

/// LLVM finds the true alignment.
impl<'c> Array<'c> {
    fn load(self, builder: &Builder<'c>, index: Value<'c>) -> Value<'c> {
        builder.load(self.ty, builder.offset(self.ty, self.start, index), 1)
    }

    fn store(self, builder: &Builder<'c>, index: Value<'c>, value: Value<'c>) {
        builder.store(value, builder.offset(self.ty, self.start, index), 1);
    }
}
