//! Has a pointer that walks through a buffer be the 32-bit index of its element, as in C.
//!
//! Each step, choice and comparison of a pointer takes two instructions, and it takes two registers.
//! The pointer stays for any other use than these and an access.

mod counters;

use std::collections::{HashMap, HashSet};

use super::Signature;
use crate::analysis::comparisons::Sign;
use crate::analysis::flow::Flow;
use crate::llvm::{Builder, Module, Opcode, Value};
use crate::transforms::edits::mark_pure;

/// Null and dangling addresses are below this. Their indices are negative, and in the same order.
const LARGEST_NUMBER: usize = 1 << 20;

/// `i64 (i32, i32)`: widens a number of elements, which is at most the length at that offset.
pub const DISTANCE: &str = "kernite.distance";

/// Returns the offset of each length that must then be below 2³¹.
pub fn make<'c>(module: &Module<'c>, entry: Value<'c>, signature: &Signature) -> Vec<usize> {
    let (flow, mut lengths) = (Flow::new(entry), Vec::new());
    for (buffer, &base) in signature.buffers.iter().zip(&entry.parameters()[1..]) {
        let Some(length) = buffer.length else { continue };
        let (size, (pointers, indices)) = (buffer.element_bytes, Default::default());
        let mut cursors = Cursors { module, signature, base, size, length, pointers, indices };
        cursors.gather();
        let moving = cursors.moving(&flow);
        if !moving.is_empty() {
            counters::derive(&mut cursors, &flow);
            moving.into_iter().for_each(|pointer| cursors.rewrite_uses(pointer));
            lengths.push(length);
        }
    }
    lengths
}

/// Runs once the proof has no more use for [`DISTANCE`].
pub fn finish(module: &Module) {
    for call in module.calls_to(DISTANCE) {
        call.replace(Builder::before(call).cast(Opcode::ZExt, call.operand(0), call.ty()));
    }
}

struct Cursors<'a, 'c> {
    module: &'a Module<'c>,
    signature: &'a Signature,
    base: Value<'c>,
    /// Of an element.
    size: usize,
    /// The offset of the buffer's length.
    length: usize,
    /// Those that are to an element, to the buffer's end, or to nothing.
    pointers: HashSet<Value<'c>>,
    indices: HashMap<Value<'c>, Value<'c>>,
}

impl<'c> Cursors<'_, 'c> {
    fn gather(&mut self) {
        let mut pending = vec![self.base];
        while let Some(pointer) = pending.pop() {
            if self.pointers.insert(pointer) {
                let users = pointer.users().into_iter();
                pending
                    .extend(users.filter(|&it| it.is_pointer_choice() || self.step(it).is_some()));
            }
        }
        let mut pending =
            Vec::from_iter(self.pointers.iter().copied().filter(|it| it.is_instruction()));
        while let Some(pointer) = pending.pop() {
            let mut sources = pointer.operands().filter(|it| it.ty().is_pointer_type());
            if !sources.all(|it| self.has_index(it)) && self.pointers.remove(&pointer) {
                pending.extend(pointer.users());
            }
        }
    }

    /// The pointers that follow from one that a loop carries, in the function's order.
    fn moving(&self, flow: &Flow<'c>) -> Vec<Value<'c>> {
        let carried = flow.all_headers().into_iter().flat_map(|header| header.instructions());
        let mut pending = Vec::from_iter(carried.filter(|it| it.opcode() == Opcode::Phi));
        let mut found = HashSet::new();
        while let Some(next) = pending.pop() {
            if self.pointers.contains(&next) && found.insert(next) {
                pending.extend(next.users());
            }
        }
        let all = flow.order.iter().flat_map(|block| block.instructions());
        all.filter(|it| found.contains(it)).collect()
    }

    fn has_index(&self, pointer: Value<'c>) -> bool {
        self.pointers.contains(&pointer) || pointer.is_undefined() || number(pointer).is_some()
    }

    /// The elements by which `address` moves its pointer: a value, times a constant.
    fn step(&self, address: Value<'c>) -> Option<(Value<'c>, i64)> {
        let is_step = address.opcode() == Opcode::GetElementPtr
            && address.ty().is_pointer_type()
            && address.operand_count() == 2
            && address.is_instruction()
            && (address.is_in_bounds() || !self.signature.wraps_pointers);
        let count = is_step.then(|| address.operand(1)).filter(|it| it.ty().bits() == Some(64))?;
        let stride = i64::try_from(self.module.size_of(address.indexing().0)).ok()?;
        let size = self.size as i64;
        if stride % size == 0 {
            return Some((count, stride / size));
        }
        let exact = |it: Value<'c>| it.as_signed()?.checked_mul(stride).filter(|it| it % size == 0);
        let (count, bytes) = match count.opcode() {
            _ if count.is_constant() => (count.ty().constant(1), exact(count)?),
            _ if !count.is_instruction() || !count.cannot_wrap() => return None,
            Opcode::Mul => (count.operand(0), exact(count.operand(1))?),
            Opcode::Shl => {
                let by = count.operand(1).as_int().filter(|&by| by < 32)?;
                (count.operand(0), exact(count.ty().constant(1 << by))?)
            }
            _ => return None,
        };
        Some((count, bytes / size))
    }

    fn index(&mut self, pointer: Value<'c>) -> Value<'c> {
        let word = self.module.context.int(32);
        if let Some(&index) = self.indices.get(&pointer) {
            return index;
        }
        if !pointer.is_instruction() {
            return word.constant(number(pointer).map_or(0, |it| (1 << 31) + it));
        }
        let builder = Builder::before(pointer);
        if pointer.opcode() == Opcode::Phi {
            let phi = builder.phi(word, &[]);
            self.indices.insert(pointer, phi);
            for (way, from) in pointer.incoming() {
                phi.add_incoming(self.index(way), from);
            }
            return phi;
        }
        // A loop leads back here through a phi, so the operands are filled in last.
        let blank = builder.freeze(word.zero());
        let index = match self.step(pointer) {
            Some((count, factor)) => {
                let count = builder.cast(Opcode::Trunc, count, word);
                let step = builder.binary(Opcode::Mul, count, word.constant(factor as usize));
                let sum = builder.binary(Opcode::Add, blank, step);
                sum.as_instruction()
                    .set_no_signed_wrap_flag(pointer.is_in_bounds())
                    .expect("it is a sum");
                sum
            }
            None => builder.select(pointer.operand(0), blank, blank),
        };
        self.indices.insert(pointer, index);
        for (place, way) in pointer.operands().enumerate() {
            if way.ty().is_pointer_type() {
                index.set_operand(place, self.index(way));
            }
        }
        blank.erase();
        index
    }

    fn rewrite_uses(&mut self, pointer: Value<'c>) {
        for user in pointer.users() {
            if user.opcode() == Opcode::ICmp && user.operands().all(|it| self.has_index(it)) {
                let [a, b] = [0, 1].map(|side| self.index(user.operand(side)));
                let predicate = user.comparison().expect("it is one").0.predicate(Sign::Signed);
                user.replace_uses(Builder::before(user).compare(predicate, a, b));
            } else if user.opcode() == Opcode::PtrToInt {
                user.users().into_iter().for_each(|it| self.rewrite_distance(it));
            } else if !self.pointers.contains(&user) && only_accesses(user, pointer) {
                user.replace_operand(pointer, self.address(&Builder::before(user), pointer));
            }
        }
    }

    /// Pointers that are a constant apart share an index, so that their accesses can be merged.
    fn address(&mut self, builder: &Builder<'c>, pointer: Value<'c>) -> Value<'c> {
        let (context, (start, offset)) = (self.module.context, pointer.base_and_offset());
        let (start, offset) =
            if self.pointers.contains(&start) { (start, offset) } else { (pointer, 0) };
        let index = builder.cast(Opcode::SExt, self.index(start), context.int(64));
        let element = builder.offset(context.bytes(self.size), self.base, index);
        builder.offset(context.int(8), element, context.int(64).constant(offset))
    }

    /// `sub` is how `core` finds what is left of a slice, if it cannot wrap.
    fn rewrite_distance(&mut self, sub: Value<'c>) {
        let is_ours = |it: Value<'c>| {
            it.opcode() == Opcode::PtrToInt && self.pointers.contains(&it.operand(0))
        };
        if sub.opcode() == Opcode::Sub
            && sub.ty().bits() == Some(64)
            && sub.cannot_wrap()
            && sub.operands().all(is_ours)
        {
            let builder = Builder::before(sub);
            let count = self.distance(&builder, [1, 0].map(|side| sub.operand(side).operand(0)));
            sub.replace_uses(builder.binary(Opcode::Mul, count, sub.ty().constant(self.size)));
        }
    }

    /// The number of elements from one pointer to a later one.
    fn distance(&mut self, builder: &Builder<'c>, pointers: [Value<'c>; 2]) -> Value<'c> {
        let [start, end] = pointers.map(|it| self.index(it));
        let signature = self.module.context.int(64).function(&[start.ty(); 2]);
        let widen = self.module.declare(DISTANCE, signature);
        mark_pure(widen);
        builder.call(
            widen,
            &[builder.binary(Opcode::Sub, end, start), start.ty().constant(self.length)],
        )
    }
}

/// The address, if `pointer` is null or dangles.
fn number(pointer: Value) -> Option<usize> {
    let dangles = pointer.is_constant() && pointer.opcode() == Opcode::IntToPtr;
    let address =
        if dangles { pointer.operand(0).as_int() } else { pointer.is_null().then_some(0) };
    address.filter(|&it| it < LARGEST_NUMBER)
}

/// Whether all that `user` does with `pointer` is to reach memory, so that it cannot be a number.
fn only_accesses<'c>(user: Value<'c>, pointer: Value<'c>) -> bool {
    match user.opcode() {
        Opcode::Load => true,
        Opcode::Store => user.operand(0) != pointer,
        Opcode::AtomicRMW | Opcode::AtomicCmpXchg => {
            user.operands().skip(1).all(|it| it != pointer)
        }
        Opcode::GetElementPtr => user.users().into_iter().all(|it| only_accesses(it, user)),
        _ => user.is_call_to("llvm.mem"),
    }
}
