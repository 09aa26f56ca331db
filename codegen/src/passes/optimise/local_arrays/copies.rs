//! Rewrites the copies that keep a variable in memory, such as those of `copy_within`, `rotate_left` and `swap`.

use std::iter::successors;

use super::accesses::{Access, Variable, forget_life};
use crate::analysis::polynomials::Polynomials;
use crate::llvm::{Builder, IntPredicate, Opcode, Value};

const MOST_WORDS: usize = 64;
/// The same if the length varies, so that each word is chosen.
const MOST_CHOSEN_WORDS: usize = 32;
const WIDEST: usize = 8;

/// Makes loads and stores of the moves within `variable`, and of the copies whose pointer is chosen.
pub fn write_out(variable: &Variable) -> bool {
    let mut copies = Vec::new();
    for access in variable.accesses.iter().filter(|it| is_copy(it.instruction)) {
        let call = access.instruction;
        let sides = Vec::from_iter(variable.accesses.iter().filter(|it| it.instruction == call));
        let is_inner = sides.len() == 2
            && (access.bytes == usize::MAX || sides.iter().all(|it| it.fixed().is_some()));
        if (is_inner || access.offset.is_none()) && !copies.contains(&call) {
            copies.push(call);
        }
    }
    copies.retain(|&call| {
        let aligns = [0, 1].map(|side| call.align_of(side));
        let (copy, len) =
            (Move { variable, call, builder: Builder::before(call) }, call.operand(2));
        let align = 1 << (aligns[0] | aligns[1] | WIDEST).trailing_zeros();
        len.as_int().map_or_else(|| copy.shift(align), |len| copy.whole(len, align)).is_some()
    });
    copies.into_iter().map(Value::erase).count() > 0
}

/// Has a copy from `variable` read what was just copied into it, as when a struct is returned and assigned.
pub fn forward(variable: &Variable) -> bool {
    let forward_one = |access: &&Access| {
        let first = access.instruction;
        let mut later = successors(first.next(), |it| it.next());
        let Some(second) = later.find(|it| !it.is_call_to("llvm.lifetime.")) else { return false };
        let is_chain = [first, second].iter().all(|it| it.is_call_to("llvm.memcpy."))
            && [1, 2, 3].map(|it| second.operand(it)) == [0, 2, 3].map(|it| first.operand(it))
            && first.operand(1).opcode() == Opcode::Alloca
            && second.operand(0).opcode() == Opcode::Alloca
            && first.operand(1) != second.operand(0)
            && first.operand(1).align() >= variable.alloca.align();
        if is_chain {
            forget_life(first.operand(1));
            second.set_operand(1, first.operand(1));
            // What was known not to overlap its old source may well write to the new one.
            ["alias.scope", "noalias"].into_iter().for_each(|it| second.remove_metadata(it));
        }
        is_chain
    };
    let is_whole = |it: &&Access| it.writes && it.fixed() == Some(0..variable.size);
    variable.accesses.iter().filter(is_whole).filter(forward_one).count() > 0
}

fn is_copy(instruction: Value) -> bool {
    instruction.is_call_to("llvm.memcpy.") || instruction.is_call_to("llvm.memmove.")
}

struct Move<'a, 'c> {
    variable: &'a Variable<'a, 'c>,
    call: Value<'c>,
    builder: Builder<'c>,
}

impl<'c> Move<'_, 'c> {
    fn whole(&self, len: usize, align: usize) -> Option<()> {
        let word = 1 << (align | len).trailing_zeros();
        let starts = Some((0..len).step_by(word)).filter(|it| it.len() <= MOST_WORDS)?;
        let values = starts.clone().map(|start| self.load(self.call.operand(1), start, word));
        for (start, value) in starts.zip(Vec::from_iter(values)) {
            self.builder.store(value, self.builder.past(self.call.operand(0), start), word);
        }
        Some(())
    }

    /// For a move by a fixed distance, as makes room in a sorted list.
    fn shift(&self, align: usize) -> Option<()> {
        let (Variable { module, alloca, size, accesses, .. }, builder) =
            (self.variable, &self.builder);
        let written = accesses.iter().find(|it| it.instruction == self.call && it.writes)?;
        let (offset, len) = (written.offset.as_ref()?, self.call.operand(2));
        let mut polynomials = Polynomials::new(module);
        let [(to, end), (from, start)] =
            [0, 1].map(|it| polynomials.of(self.call.operand(it)).split());
        let distance = Some(end.wrapping_sub(start) as isize).filter(|_| to == from)?;
        let len_zeros =
            (len.ty().bits() == Some(64)).then(|| polynomials.of(len).trailing_zeros())?;
        let word = 1 << (align | alloca.align()).trailing_zeros().min(len_zeros);
        (size / word <= MOST_CHOSEN_WORDS).then_some(())?;

        let (first, short) = (offset.compute(module, builder), module.context.int(32));
        let len = builder.cast(Opcode::Trunc, len, short);
        let chosen = (0..size / word).filter_map(|number| {
            let place = number * word;
            let source = place.checked_sub_signed(distance).filter(|it| it + word <= *size)?;
            let along = builder.binary(Opcode::Sub, short.constant(place), first);
            let [new, old] = [source, place].map(|it| self.load(*alloca, it, word));
            Some((place, builder.select(builder.compare(IntPredicate::ULT, along, len), new, old)))
        });
        for (place, value) in Vec::from_iter(chosen) {
            builder.store(value, self.builder.past(*alloca, place), word);
        }
        Some(())
    }

    fn load(&self, pointer: Value<'c>, start: usize, word: usize) -> Value<'c> {
        let ty = self.variable.module.context.int(8 * word);
        self.builder.load(ty, self.builder.past(pointer, start), word)
    }
}
