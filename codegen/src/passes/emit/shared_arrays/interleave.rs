//! Makes word `w` of the thread of rank `t` word `w * threads + t` of shared memory, so that no lanes conflict.

use std::collections::HashMap;

use super::group::{ALIGN, Access, Group};
use crate::analysis::comparisons::Sign::Signed;
use crate::llvm::{Builder, IntPredicate, Module, Opcode, Value};
use crate::passes::emit::generic_pointers::is_null;
use crate::transforms::block_memory::Thread;

/// The bytes of a bank.
const BANK: usize = 4;

/// Moves the first `bytes` of `group`. The rest become a variable of their own.
pub fn group<'c>(module: &Module<'c>, group: &Group<'c>, bytes: usize, thread: &Thread<'c>) {
    let (context, entry, shared) =
        (module.context, group.function(), thread.reserve(module, bytes));
    let word = group.accesses.iter().map(Access::piece).fold(ALIGN, usize::min).max(BANK);
    let local = |bytes, align| {
        Builder::before(entry.first_instruction()).alloca(context.bytes(bytes), align)
    };
    let layout = Layout {
        module,
        first: thread.builder.offset(context.bytes(word), shared, thread.rank),
        word,
        threads: thread.count,
        rest: (bytes < group.bytes).then(|| (bytes, local(group.bytes - bytes, ALIGN))),
    };
    let starts = group.variables.iter().map(|(it, own)| (*it, context.int(32).constant(own.start)));
    let mut offsets = Offsets { module, known: starts.collect() };
    for access in &group.accesses {
        layout.redirect(access, offsets.of(access.pointer()), local(access.bytes, access.align));
    }
    for &test in &group.comparisons {
        let ([a, b], (comparison, _)) = (
            [0, 1].map(|side| offsets.of(test.operand(side))),
            test.comparison().expect("it is one"),
        );
        test.replace(Builder::before(test).compare(comparison.predicate(Signed), a, b));
    }
    for &number in &group.numbers {
        let (offset, builder) = (offsets.of(number.operand(0)), Builder::before(number));
        let above_null = builder.binary(Opcode::Add, offset, offset.ty().constant(ALIGN));
        number.replace(builder.resize(above_null, number.ty(), Signed));
    }
    group.lifetimes.iter().copied().for_each(Value::erase);
}

struct Layout<'a, 'c> {
    module: &'a Module<'c>,
    /// The address of this thread's first word.
    first: Value<'c>,
    /// The bytes of a word: those of a bank, unless all accesses are wider.
    word: usize,
    threads: Value<'c>,
    /// The offset from which the bytes stay in local memory, and their variable.
    rest: Option<(usize, Value<'c>)>,
}

impl<'c> Layout<'_, 'c> {
    /// Has `access` use a `copy` of its bytes, which SROA then takes apart.
    fn redirect(&self, access: &Access<'c>, offset: Value<'c>, copy: Value<'c>) {
        let &Access { instruction, operand, writes, bytes, .. } = access;
        let (before, piece) = (Builder::before(instruction), access.piece().min(self.word));
        instruction
            .set_operand(operand, before.cast(Opcode::AddrSpaceCast, copy, access.pointer().ty()));
        let builder =
            if writes { Builder::after(instruction, instruction.function()) } else { before };
        for start in (0..bytes).step_by(piece) {
            let sides = [self.address(&builder, offset, start, piece), builder.past(copy, start)];
            let [from, to] = if writes { [sides[1], sides[0]] } else { sides };
            builder.store(builder.load(self.module.context.words(piece), from, piece), to, piece);
        }
    }

    /// That of the `piece` bytes that come `start` after `offset`.
    fn address(
        &self,
        builder: &Builder<'c>,
        offset: Value<'c>,
        start: usize,
        piece: usize,
    ) -> Value<'c> {
        let step = |pointer, count, bytes| {
            builder.offset(self.module.context.bytes(bytes), pointer, count)
        };
        let with =
            |opcode, value, number| builder.binary(opcode, value, offset.ty().constant(number));
        let rows =
            |pointer, bytes| step(pointer, builder.binary(Opcode::Mul, bytes, self.threads), 1);
        let shared = if piece == self.word {
            rows(rows(self.first, offset), offset.ty().constant(start))
        } else {
            let own = with(Opcode::Add, offset, start);
            step(
                rows(self.first, with(Opcode::And, own, !(self.word - 1))),
                with(Opcode::And, own, self.word - 1),
                1,
            )
        };
        self.rest.map_or(shared, |(from, rest)| {
            let past = with(Opcode::Add, offset, start.wrapping_sub(from));
            let is_shared = builder.compare(IntPredicate::SLT, past, past.ty().zero());
            builder.select(
                is_shared,
                builder.cast(Opcode::AddrSpaceCast, shared, rest.ty()),
                step(rest, past, 1),
            )
        })
    }
}

/// Computes how many bytes a pointer is past the start of its group.
struct Offsets<'a, 'c> {
    module: &'a Module<'c>,
    known: HashMap<Value<'c>, Value<'c>>,
}

impl<'c> Offsets<'_, 'c> {
    fn of(&mut self, pointer: Value<'c>) -> Value<'c> {
        let ty = self.module.context.int(32);
        if let Some(&offset) = self.known.get(&pointer) {
            return offset;
        } else if pointer.is_undefined() || is_null(pointer) {
            return ty.constant(i32::MIN as usize);
        }
        let builder = Builder::before(pointer);
        let offset = match pointer.opcode() {
            Opcode::Phi => {
                let phi = builder.phi(ty, &[]);
                self.known.insert(pointer, phi);
                for (way, from) in pointer.incoming() {
                    phi.add_incoming(self.of(way), from);
                }
                phi
            }
            Opcode::Select => {
                let [yes, no] = [1, 2].map(|way| self.of(pointer.operand(way)));
                builder.select(pointer.operand(0), yes, no)
            }
            Opcode::GetElementPtr => {
                let (base, stride) =
                    (self.of(pointer.operand(0)), self.module.size_of(pointer.indexing().0));
                let index = builder.resize(pointer.operand(1), ty, Signed);
                builder.binary(
                    Opcode::Add,
                    base,
                    builder.binary(Opcode::Mul, index, ty.constant(stride)),
                )
            }
            Opcode::Freeze => builder.freeze(self.of(pointer.operand(0))),
            _ => self.of(pointer.operand(0)),
        };
        // A loop may have led back here through its phi.
        *self.known.entry(pointer).or_insert(offset)
    }
}
