//! Clears and copies large arrays in words as wide as their alignment allows.
//!
//! LLVM 22 writes out a short `memset` or `memcpy`, but makes a loop over bytes of any other.

use crate::llvm::{AttributeLoc, Builder, IntPredicate, Module, Opcode, Value};

/// The back end writes out the shorter ones.
const SHORTEST_LOOP: usize = 65;
const WIDEST: usize = 16;

pub fn widen(module: &Module) {
    let instructions = module.instructions();
    // The back end then joins the stores that fill one.
    for local in instructions.iter().filter(|it| it.opcode() == Opcode::Alloca) {
        if module.size_of(local.allocated_type()) >= WIDEST {
            let align = local.align().max(WIDEST) as u32;
            local.as_instruction().set_alignment(align).expect("it is an `alloca`");
        }
    }
    for call in instructions {
        let is_fill = call.is_call_to("llvm.memset.");
        if !is_fill && !call.is_call_to("llvm.memcpy.") {
            continue;
        }
        let (len, is_volatile) = (call.operand(2), !call.operand(3).is_null());
        if is_volatile || len.as_int().is_some_and(|len| len < SHORTEST_LOOP) {
            continue;
        }
        let pointers = 0..if is_fill { 1 } else { 2 };
        let width = pointers.map(|index| alignment(call, index)).fold(WIDEST, usize::min);
        if width > 1 {
            take_whole_words(module, call, width);
        }
    }
}

/// That of the pointer `index` of `call`.
fn alignment(call: Value, index: usize) -> usize {
    let (base, offset) = call.operand(index).base_and_offset();
    let stated = call.align_of(index);
    if base.opcode() != Opcode::Alloca {
        return stated;
    }
    stated.max(1 << (offset | base.align()).trailing_zeros())
}

/// Puts a loop over words before `call`, which is left with the last few bytes.
fn take_whole_words<'c>(module: &Module<'c>, call: Value<'c>, width: usize) {
    let (context, [to, source, len]) = (module.context, [0, 1, 2].map(|index| call.operand(index)));
    let (byte, number) = (context.int(8), |value| len.ty().constant(value));
    let (lane, word) = (context.words(width.min(4)), context.words(width));
    let is_copy = source.ty().is_pointer_type();

    let (head, tail) = (call.split_before(), call.block());
    let body = call.block().add_before();
    head.terminator().erase();
    let builder = Builder::at_end(head).located_at(call);
    let whole = builder.binary(Opcode::And, len, number(!(width - 1)));
    builder.branch(builder.compare(IntPredicate::EQ, whole, number(0)), tail, body);

    let builder = Builder::at_end(body).located_at(call);
    let done = builder.phi(len.ty(), &[(number(0), head)]);
    let value = if is_copy {
        builder.load(word, builder.offset(byte, source, done), width)
    } else {
        let ones = lane.constant(0x0101_0101 >> (32 - 8 * width.min(4)));
        let repeated = builder.binary(Opcode::Mul, builder.cast(Opcode::ZExt, source, lane), ones);
        builder.each_element(word.zero(), |_| repeated)
    };
    builder.store(value, builder.offset(byte, to, done), width);
    let next = builder.binary(Opcode::Add, done, number(width));
    done.add_incoming(next, body);
    builder.branch(builder.compare(IntPredicate::ULT, next, whole), body, tail);

    let builder = Builder::before(call);
    for index in 0..1 + usize::from(is_copy) {
        call.set_operand(index, builder.offset(byte, call.operand(index), whole));
        call.remove_attributes(AttributeLoc::Param(index as u32), &["dereferenceable"]);
        call.set_number_attribute(AttributeLoc::Param(index as u32), "align", width);
    }
    call.set_operand(2, builder.binary(Opcode::Sub, len, whole));
}
