//! Has the threads of a block take turns, if some spin on what others are to write.
//!
//! OpenCL does not promise that they run side by side, and its runtime for CPUs does not run them so. The kernel
//! becomes one loop with one barrier. In each turn, a thread runs until it pauses, waits at a barrier or ends.

use super::barriers::{NUMBER_BITS, votes};
use super::divergence::{AGREED, BARRIER};
use crate::llvm::{Builder, IntPredicate, Module, Opcode, Value};
use crate::support::failure::Result;
use crate::transforms::slots;

pub const PAUSE: &str = "spirv.pause";

pub fn take_turns<'c>(module: &Module<'c>, function: Value<'c>) -> Result<()> {
    module.run_on(function, "unreachableblockelim")?;
    let (first, word) = (function.blocks()[0], module.context.int(32));
    // A thread's place is the number of the stop that it is at, from 1, or 0 once it has ended.
    let [mut stops, pauses] = [BARRIER, PAUSE]
        .map(|name| Vec::from_iter(function.calls().into_iter().filter(|it| it.is_call_to(name))));
    let first_pause = word.constant(stops.len() + 1);
    stops.extend(pauses);

    let entry = first.add_before();
    let builder = Builder::at_end(entry);
    slots::variables(function).into_iter().for_each(|it| it.move_to(&builder));
    builder.jump(first);
    let heads = Vec::from_iter(stops.iter().map(|stop| stop.split_before()).chain([entry]));
    stops.into_iter().for_each(Value::erase);
    slots::demote(module, function)?;

    let starts = Vec::from_iter((1..).zip(heads.iter().map(|head| head.successors()[0])));
    let ends = function.instructions().into_iter().filter(|it| it.opcode() == Opcode::Return);
    let ends = Vec::from_iter(ends.map(|it| (0, it.block())));
    let [dispatch, meet, ending] = [(); 3].map(|()| function.add_block());
    let [way, place, turn] = [(); 3].map(|()| Builder::before(entry.terminator()).alloca(word, 4));
    for (number, block) in (1..).zip(heads).chain(ends) {
        block.terminator().erase();
        let builder = Builder::at_end(block);
        builder.store(word.constant(number), place, 4);
        if block == entry {
            builder.store(word.constant(number), way, 4);
            builder.store(word.zero(), turn, 4);
        }
        builder.jump(if block == entry { dispatch } else { meet });
    }
    let builder = Builder::at_end(dispatch);
    builder.switch(builder.load(word, way, 4), &starts, meet);

    let builder = Builder::at_end(meet);
    let (own, one) = (builder.load(word, place, 4), word.constant(1));
    let count = builder.binary(Opcode::Add, builder.load(word, turn, 4), one);
    builder.store(count, turn, 4);
    let is_pausing = builder.compare(IntPredicate::UGE, own, first_pause);
    let is_live = builder.compare(IntPredicate::NE, own, word.zero());
    let vote = |step: &str, name: &str, own| {
        let arguments = [votes(module, name), count, own, word.constant(NUMBER_BITS)];
        builder.call(module.declare(step, word.function(&arguments.map(Value::ty))), &arguments)
    };
    let questions = [("kernite_votes", is_live), ("kernite_pauses", is_pausing)];
    for (name, answer) in questions {
        vote("kernite_cast_vote", name, builder.select(answer, one, word.zero()));
    }
    builder.call(module.declare(BARRIER, module.context.void().function(&[])), &[]);
    let [is_any_live, is_any_pausing] = questions.map(|(name, _)| {
        let heard = vote("kernite_read_vote", name, word.zero());
        let heard = builder.call(module.declare(AGREED, word.function(&[word])), &[heard]);
        builder.compare(IntPredicate::EQ, heard, one)
    });
    // A barrier holds its threads until none pauses any more.
    let past_barrier = builder.select(is_any_pausing, word.zero(), own);
    builder.store(builder.select(is_pausing, own, past_barrier), way, 4);
    builder.branch(is_any_live, dispatch, ending);
    Builder::at_end(ending).ret(None);
    module.run_on(function, "unreachableblockelim,mem2reg")
}
