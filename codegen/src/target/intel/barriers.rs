//! Has a thread that has returned or faulted still arrive at each barrier.
//!
//! OpenCL wants every thread at every barrier, and a GPU may otherwise hang. So the barriers that can
//! come next from any one place become one meeting, and the code before it gets one way in and one way
//! out, which a thread that has ended takes too. Between those stretches all threads take the same
//! branches. Where there is a choice, those that have ended learn it from the others through shared memory.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::divergence::{self, AGREED, BARRIER};
use super::pauses::{self, PAUSE};
use super::{is_entry_point, unsupported};
use crate::analysis::flow::Flow;
use crate::analysis::origins::SHARED;
use crate::llvm::{Block, Builder, Linkage, Module, Opcode, Value};
use crate::support::failure::{Failure, Result};
use crate::transforms::libraries::inline_from;
use crate::transforms::slots;

/// A vote has the number of a barrier in these bits, and a count of the votes above them.
pub const NUMBER_BITS: usize = 12;

pub fn keep_blocks_whole(module: &Module) -> Result<()> {
    let [mut functions, pausing] = [BARRIER, PAUSE]
        .map(|name| Vec::from_iter(module.calls_to(name).into_iter().map(Value::function)));
    functions.extend(&pausing);
    for function in module.definitions().into_iter().filter(|it| functions.contains(it)) {
        if !is_entry_point(function) {
            return Err(unsupported("a barrier in a function that cannot be inlined"));
        }
        if pausing.contains(&function) {
            pauses::take_turns(module, function)?;
        } else if divergence::all_threads_meet(function) {
            continue;
        } else {
            rewrite(module, function)?;
        }
        if !divergence::all_threads_meet(function) {
            return Err(Failure::Internal("some threads could miss a barrier".into()));
        }
    }
    for call in module.calls_to(AGREED) {
        call.replace(call.operand(0));
    }
    inline_from(module, include_str!("votes.ll"))
}

/// Where a thread starts, or goes on after a barrier. A start's number is that barrier's, counted from 1.
struct Start<'c> {
    block: Block<'c>,
    /// What it leads to before any barrier.
    region: Vec<Block<'c>>,
    /// The meeting that it comes to, if any. A meeting has the number of its first barrier.
    next: Option<usize>,
    /// The values that it needs.
    live: Vec<Value<'c>>,
}

struct Rewrite<'m, 'c> {
    module: &'m Module<'c>,
    function: Value<'c>,
    starts: Vec<Start<'c>>,
    /// By its number, the block that ends in each barrier, and the meeting that takes its place.
    barriers: BTreeMap<usize, (Block<'c>, usize)>,
    /// The way into the code before each meeting.
    entrances: BTreeMap<usize, Block<'c>>,
    /// The blocks from which a thread can come to a barrier.
    leading: HashSet<Block<'c>>,
    /// The variables for the start that the block takes, for the barrier that the thread waits at
    /// or else 0, and for the count of votes.
    way: Value<'c>,
    place: Value<'c>,
    turn: Value<'c>,
}

fn rewrite<'c>(module: &Module<'c>, function: Value<'c>) -> Result<()> {
    module.run_on(function, "unreachableblockelim")?;
    let (first, word) = (function.blocks()[0], module.context.int(32));
    let mut calls =
        Vec::from_iter(Flow::new(function).order.into_iter().flat_map(Block::instructions));
    calls.retain(|it| it.is_call_to(BARRIER));
    if calls.len() >= 1 << NUMBER_BITS {
        return Err(unsupported(format_args!("{} barriers", calls.len())));
    }
    let entry = first.add_before();
    let builder = Builder::at_end(entry);
    slots::variables(function).into_iter().for_each(|it| it.move_to(&builder));
    let [way, place, turn] = [(); 3].map(|()| builder.alloca(word, 4));
    builder.store(word.zero(), turn, 4);
    builder.jump(first);
    // Each barrier becomes the edge from one of these.
    let heads =
        Vec::from_iter([entry].into_iter().chain(calls.iter().map(|call| call.split_before())));
    calls.into_iter().for_each(Value::erase);
    let mut live = slots::live(&slots::demote(module, function)?);

    let numbers = HashMap::<_, _>::from_iter(heads.iter().copied().zip(0..).skip(1));
    let mut starts = Vec::from_iter(heads.iter().map(|head| {
        let block = head.successors()[0];
        let region = reached([block], |it| !numbers.contains_key(&it));
        Start { block, region, next: None, live: live.remove(&block).unwrap_or_default() }
    }));
    let ahead = |start: &Start<'c>| {
        Vec::from_iter(start.region.iter().filter_map(|it| numbers.get(it).copied()))
    };
    let mut meeting_of = Vec::from_iter(0..heads.len());
    for start in &starts {
        let merged = Vec::from_iter(ahead(start).into_iter().map(|it| meeting_of[it]));
        let least = merged.iter().copied().min().unwrap_or_default();
        meeting_of.iter_mut().filter(|it| merged.contains(it)).for_each(|it| *it = least);
    }
    starts.iter_mut().for_each(|start| start.next = ahead(start).first().map(|&it| meeting_of[it]));

    let barriers =
        BTreeMap::from_iter((1..heads.len()).map(|it| (it, (heads[it], meeting_of[it]))));
    let meetings = (1..heads.len()).filter(|&it| meeting_of[it] == it);
    let entrances = meetings.map(|it| (it, function.add_block())).collect();
    let leading = leading_to(&heads[1..]);
    let rewrite =
        Rewrite { module, function, starts, barriers, entrances, leading, way, place, turn };
    entry.terminator().erase();
    builder.store(word.constant(1), place, 4);
    builder.jump(rewrite.depart(0));
    rewrite.entrances.keys().for_each(|&meeting| rewrite.add_meeting(meeting));
    module.run_on(function, "unreachableblockelim,mem2reg")
}

impl<'c> Rewrite<'_, 'c> {
    /// A block from which all threads go to the start `number`.
    fn depart(&self, number: usize) -> Block<'c> {
        let (start, block, word) =
            (&self.starts[number], self.function.add_block(), self.way.allocated_type());
        let builder = Builder::at_end(block);
        if let Some(meeting) = start.next {
            self.forget(
                &builder,
                self.starts.iter().filter(|it| it.next == start.next),
                &start.live,
            );
            builder.store(word.constant(number), self.way, 4);
            builder.jump(self.entrances[&meeting]);
        } else {
            self.admit(&builder, start, self.ending());
        }
        block
    }

    fn ending(&self) -> Block<'c> {
        let block = self.function.add_block();
        Builder::at_end(block).ret(None);
        block
    }

    /// Sends a thread to `start`, or to `ended` if it has ended.
    fn admit(&self, builder: &Builder<'c>, start: &Start<'c>, ended: Block<'c>) {
        builder.switch(
            builder.load(self.place.allocated_type(), self.place, 4),
            &[(0, ended)],
            start.block,
        );
    }

    /// Clears what only the `others` need, which would take registers all the way to where their ways join.
    fn forget<'s>(
        &self,
        builder: &Builder<'c>,
        others: impl Iterator<Item = &'s Start<'c>>,
        kept: &[Value<'c>],
    ) where
        'c: 's,
    {
        let mut settled = HashSet::<_>::from_iter(kept.iter().copied());
        for &slot in others.flat_map(|it| &it.live).filter(|&&it| settled.insert(it)) {
            builder.store(slot.allocated_type().zero(), slot, slot.align());
        }
    }

    fn add_meeting(&self, meeting: usize) {
        let Self { module, function, starts, barriers, way, place, turn, .. } = self;
        let (word, [ended, meet]) = (way.allocated_type(), [(); 2].map(|()| function.add_block()));
        let own =
            Vec::from_iter(starts.iter().enumerate().filter(|(_, it)| it.next == Some(meeting)));
        let gates = Vec::from_iter(own.iter().map(|&(number, start)| {
            let gate = function.add_block();
            self.admit(&Builder::at_end(gate), start, ended);
            (number, gate)
        }));
        let builder = Builder::at_end(self.entrances[&meeting]);
        builder.switch(builder.load(word, *way, 4), &gates[1..], gates[0].1);

        let members =
            Vec::from_iter(barriers.keys().copied().filter(|it| barriers[it].1 == meeting));
        let mut seen = HashSet::<_>::from_iter(members.iter().map(|it| barriers[it].0));
        let blocks = own.iter().flat_map(|(_, start)| &start.region).copied();
        let blocks =
            Vec::from_iter(blocks.filter(|&it| self.leading.contains(&it) && seen.insert(it)));
        copy_endings(&blocks, &self.leading, ended);

        let arrive = |block, number: usize, kept: &[Value<'c>]| {
            let builder = Builder::at_end(block);
            self.forget(&builder, members.iter().map(|&it| &starts[it]), kept);
            builder.store(word.constant(number), *place, 4);
            builder.jump(meet);
        };
        arrive(ended, 0, &[]);
        for &member in &members {
            barriers[&member].0.terminator().erase();
            arrive(barriers[&member].0, member, &starts[member].live);
        }

        let (builder, ways) = (
            Builder::at_end(meet),
            Vec::from_iter(members.iter().map(|&it| (it, self.depart(it)))),
        );
        let barrier = module.declare(BARRIER, module.context.void().function(&[]));
        // A loop needs one vote too, which ends it when all threads have ended.
        if members.len() == 1 && starts[meeting].next.is_none_or(|it| it > meeting) {
            builder.call(barrier, &[]);
            return builder.jump(ways[0].1);
        }
        let count = builder.binary(Opcode::Add, builder.load(word, *turn, 4), word.constant(1));
        builder.store(count, *turn, 4);
        let arguments = [
            votes(module, "kernite_votes"),
            count,
            builder.load(word, *place, 4),
            word.constant(NUMBER_BITS),
        ];
        let signature = word.function(&arguments.map(Value::ty));
        builder.call(module.declare("kernite_cast_vote", signature), &arguments);
        builder.call(barrier, &[]);
        let chosen = builder.call(module.declare("kernite_read_vote", signature), &arguments);
        let chosen = builder.call(module.declare(AGREED, word.function(&[word])), &[chosen]);
        builder.switch(chosen, &ways, self.ending());
    }
}

/// The blocks that `starts` lead to, in a fixed order, going on only from those that are `open`.
fn reached<'c>(
    starts: impl IntoIterator<Item = Block<'c>>,
    open: impl Fn(Block<'c>) -> bool,
) -> Vec<Block<'c>> {
    let (mut pending, mut seen, mut found) = (Vec::from_iter(starts), HashSet::new(), Vec::new());
    while let Some(block) = pending.pop() {
        if seen.insert(block) {
            found.push(block);
            pending.extend(block.successors().into_iter().filter(|_| open(block)));
        }
    }
    found
}

fn leading_to<'c>(ends: &[Block<'c>]) -> HashSet<Block<'c>> {
    let (mut pending, mut found) = (ends.to_vec(), HashSet::new());
    while let Some(block) = pending.pop() {
        if found.insert(block) {
            pending.extend(block.predecessors());
        }
    }
    found
}

/// Gives `blocks` their own copy of the code that leads to no barrier, which goes to `ended` and does not return.
fn copy_endings<'c>(blocks: &[Block<'c>], leading: &HashSet<Block<'c>>, ended: Block<'c>) {
    let exits = blocks.iter().flat_map(|it| it.successors()).filter(|it| !leading.contains(it));
    let originals = reached(exits, |_| true);
    let copies = HashMap::<_, _>::from_iter(originals.iter().map(|&it| (it, ended.add_before())));
    for original in &originals {
        let (builder, mut values) = (Builder::at_end(copies[original]), HashMap::new());
        for instruction in original.instructions() {
            if instruction.opcode() == Opcode::Return {
                builder.jump(ended);
                continue;
            }
            let copy = builder.add_copy(instruction, &[]);
            for (index, operand) in instruction.operands().enumerate() {
                values.get(&operand).inspect(|&&own| copy.set_operand(index, own));
            }
            values.insert(instruction, copy);
        }
    }
    for &block in blocks.iter().chain(originals.iter().map(|it| &copies[it])) {
        for successor in block.successors() {
            copies.get(&successor).inspect(|&&copy| block.redirect(successor, copy));
        }
    }
}

/// The two words of shared memory that take the votes in turn.
pub fn votes<'c>(module: &Module<'c>, name: &str) -> Value<'c> {
    module.variable(name).unwrap_or_else(|| {
        let ty = module.context.bytes(8);
        let variable = module.add_variable(name, ty, 4, SHARED);
        variable.as_global().set_initializer(&ty.into_array_type().get_undef());
        variable.set_linkage(Linkage::Internal);
        variable
    })
}
