//! Takes buffers and rows to be aligned, where a thread could then move several numbers at once.
//!
//! A buffer's type promises only its fields' alignment, though nearly every buffer has 256 bytes'.

use std::collections::{HashMap, HashSet};

use super::Signature;
use crate::analysis::dominance::Dominators;
use crate::analysis::flow::Flow;
use crate::llvm::{AttributeLoc, Block, Builder, Module, Opcode, Value};

/// The bytes of the widest access.
pub const WIDEST: usize = 16;

/// What a row's length is taken to be a multiple of.
const ROW_MULTIPLE: usize = 4;

/// The most values that an address is followed through.
const MOST_VALUES: usize = 64;

/// The entry function's buffers that gain by being aligned, and the arguments that are rows' lengths.
pub struct Guesses<'c>(Vec<Value<'c>>);

impl<'c> Guesses<'c> {
    pub fn make(module: &Module<'c>, entry: Value<'c>, signature: &Signature) -> Self {
        let (flow, mut guesses) = (Flow::new(entry), Vec::new());
        let accesses = accesses(module, &flow);
        let places: HashSet<_> = accesses.iter().map(|it| (it.base, it.offset)).collect();
        for Access { instruction, base, offset, bytes } in accesses {
            // The back end splits an access that is not aligned, as for the `[u8; 4]` of a pixel.
            let is_split = instruction.align() < bytes;
            let has_neighbour = is_split || places.contains(&(base, offset ^ bytes));
            let header = flow.headers(instruction.block()).first().copied();
            let best = [false, true].map(|guesses_rows| {
                let mut zeros = Zeros::new(
                    module,
                    entry,
                    signature,
                    guesses_rows,
                    header.map(|it| (it, bytes)),
                );
                let count = zeros.of(base);
                (
                    if has_neighbour || zeros.is_unrolled { count } else { 0 },
                    !guesses_rows,
                    zeros.guessed,
                )
            });
            let (count, _, guessed) =
                best.into_iter().max_by_key(|it| (it.0, it.1)).expect("there are two");
            for value in guessed.into_iter().filter(|_| 1 << count > instruction.align()) {
                guesses.extend((!guesses.contains(&value)).then_some(value));
            }
        }
        Self(guesses)
    }

    /// The offset of each among the packed arguments, and what it must be a multiple of.
    pub fn multiples(&self, entry: Value<'c>, signature: &Signature) -> Vec<(usize, usize)> {
        let multiple = |&value: &Value<'c>| match signature.buffer(entry, value) {
            Some(buffer) => (buffer.address, WIDEST),
            None => (value.operand(0).base_and_offset().1, ROW_MULTIPLE),
        };
        self.0.iter().map(multiple).collect()
    }

    /// Tells LLVM.
    pub fn apply(self, module: &Module<'c>, entry: Value<'c>, signature: &Signature) {
        for &value in &self.0 {
            if let Some(index) = entry.parameters().into_iter().position(|it| it == value) {
                let place = AttributeLoc::Param(index as u32);
                entry.set_number_attribute(place, "align", WIDEST.max(entry.align_of(index)));
            } else {
                let mask = value.ty().constant(!(ROW_MULTIPLE - 1));
                let rounded = Builder::after(value, entry).binary(Opcode::And, value, mask);
                value.replace_uses(rounded);
                rounded.set_operand(0, value);
            }
        }
        self.load_fields_together(module, entry, signature);
    }

    /// Makes one load of those from a read-only element that one access reaches, at the place of the first.
    /// Rust loads an enum's fields only once it has its tag, and LLVM merges only fields of one size.
    fn load_fields_together(&self, module: &Module<'c>, entry: Value<'c>, signature: &Signature) {
        let flow = Flow::new(entry);
        let (dominators, mut groups) = (Dominators::new(&flow), Vec::<Vec<Access>>::new());
        let mut chunks = HashMap::<_, Vec<usize>>::new();
        for access @ Access { instruction: load, base, offset, bytes } in accesses(module, &flow) {
            let mut zeros = Zeros::new(module, entry, signature, false, None);
            let count = zeros.of(base);
            let ([buffer], false) = (&zeros.guessed[..], zeros.is_elsewhere) else { continue };
            let buffer = *buffer;
            let element = signature
                .buffer(entry, buffer)
                .filter(|it| it.is_read_only)
                .map_or(1, |it| it.element_bytes);
            let reach = 1 << count.min(element.trailing_zeros());
            if load.opcode() != Opcode::Load
                || !self.0.contains(&buffer)
                || offset % reach + bytes > reach
                || !(load.ty().is_float_type() || load.ty().bits() == Some(8 * bytes as u32))
            {
                continue;
            }
            let earlier = chunks.entry((base, offset / reach)).or_default();
            match earlier.iter().find(|&&it| dominators.precedes(groups[it][0].instruction, load)) {
                Some(&group) => groups[group].push(access),
                None => {
                    earlier.push(groups.len());
                    groups.push(vec![access]);
                }
            }
        }
        // LLVM merges the others by itself.
        groups.retain(|group| {
            let kind = |it: &Access<'c>| (it.instruction.block(), it.bytes);
            group.iter().any(|it| kind(it) != kind(&group[0]))
        });
        let moved = Vec::from_iter(groups.iter().flat_map(|group| load_as_one(module, group)));
        // Only now, as a load can be the base of another.
        moved.into_iter().for_each(|(old, new)| old.replace(new));
    }
}

/// Each of the `loads` with its part of one aligned load. LLVM would move separate ones back to their uses.
fn load_as_one<'c>(module: &Module<'c>, loads: &[Access<'c>]) -> Vec<(Value<'c>, Value<'c>)> {
    let (first, context) = (loads[0], module.context);
    let ends = loads.iter().flat_map(|it| [it.offset, it.offset.wrapping_add(it.bytes - 1)]);
    let bytes = (ends.fold(0, |all, end| all | end ^ first.offset) + 1).next_power_of_two();
    let (builder, start) = (Builder::before(first.instruction), first.offset & !(bytes - 1));
    let address = builder.offset(context.int(8), first.base, context.int(64).constant(start));
    let whole = builder.load(context.int(8 * bytes), address, bytes);
    let part = |&Access { instruction: load, offset, bytes, .. }: &Access<'c>| {
        let shifted =
            builder.binary(Opcode::LShr, whole, whole.ty().constant(8 * (offset - start)));
        let bits = builder.cast(Opcode::Trunc, shifted, context.int(8 * bytes));
        (load, builder.cast(Opcode::BitCast, bits, load.ty()))
    };
    loads.iter().map(part).collect()
}

/// A load or a store of `bytes`, at a constant `offset` from `base`.
#[derive(Clone, Copy)]
struct Access<'c> {
    instruction: Value<'c>,
    base: Value<'c>,
    offset: usize,
    bytes: usize,
}

/// Each comes after those that dominate it.
fn accesses<'c>(module: &Module<'c>, flow: &Flow<'c>) -> Vec<Access<'c>> {
    let access = |instruction: Value<'c>| {
        let value = match instruction.opcode() {
            Opcode::Load => instruction,
            Opcode::Store => instruction.operand(0),
            _ => return None,
        };
        let (base, offset) = instruction.operand(instruction.pointer_index()).base_and_offset();
        let bytes = module.size_of(value.ty());
        instruction.is_plain_access().then_some(Access { instruction, base, offset, bytes })
    };
    flow.order.iter().flat_map(|block| block.instructions()).filter_map(access).collect()
}

/// Counts the low bits of an address that are zero, if what it has `guessed` is right.
struct Zeros<'a, 'c> {
    module: &'a Module<'c>,
    entry: Value<'c>,
    signature: &'a Signature,
    guesses_rows: bool,
    /// A loop that will be unrolled, and the bytes by which it would step from number to number.
    unrolls: Option<(Block<'c>, usize)>,
    /// Whether the count holds only for the first copy of its body.
    is_unrolled: bool,
    guessed: Vec<Value<'c>>,
    /// Whether the address may be in none of the buffers.
    is_elsewhere: bool,
    /// The phis on the way, and the number of values so far.
    open: Vec<Value<'c>>,
    visits: usize,
}

impl<'a, 'c> Zeros<'a, 'c> {
    const ENOUGH: u32 = WIDEST.ilog2();

    fn new(
        module: &'a Module<'c>,
        entry: Value<'c>,
        signature: &'a Signature,
        guesses_rows: bool,
        unrolls: Option<(Block<'c>, usize)>,
    ) -> Self {
        let (guessed, open) = Default::default();
        Self {
            module,
            entry,
            signature,
            guesses_rows,
            unrolls,
            is_unrolled: false,
            guessed,
            is_elsewhere: false,
            open,
            visits: 0,
        }
    }

    fn guess(&mut self, value: Value<'c>, multiple: usize) -> u32 {
        self.guessed.extend((!self.guessed.contains(&value)).then_some(value));
        multiple.ilog2()
    }

    /// The `count` of a value that is not followed any further.
    fn unknown(&mut self, value: Value<'c>, count: u32) -> u32 {
        self.is_elsewhere |= value.ty().is_pointer_type();
        count
    }

    fn of(&mut self, value: Value<'c>) -> u32 {
        self.visits += 1;
        let count = match value.opcode() {
            _ if self.visits > MOST_VALUES => self.unknown(value, 0),
            _ if let Some(number) = value.as_int() => number.trailing_zeros(),
            _ if value.is_variable() => self.unknown(value, value.align().ilog2()),
            _ if self.signature.buffer(self.entry, value).is_some() => self.guess(value, WIDEST),
            // What a loop adds to it decides.
            _ if self.open.contains(&value) => Self::ENOUGH,
            Opcode::GetElementPtr if value.operand_count() == 2 => {
                let stride = self.module.size_of(value.indexing().0).trailing_zeros();
                let own =
                    if stride < Self::ENOUGH { stride + self.of(value.operand(1)) } else { stride };
                own.min(self.of(value.operand(0)))
            }
            Opcode::Add | Opcode::Sub | Opcode::Or => {
                self.of(value.operand(0)).min(self.of(value.operand(1)))
            }
            Opcode::Select => self.of(value.operand(1)).min(self.of(value.operand(2))),
            Opcode::Mul => self.of(value.operand(0)) + self.of(value.operand(1)),
            Opcode::Shl => value.operand(1).as_int().map_or(0, |by| by.min(64) as u32),
            Opcode::And => value.operand(1).as_int().map_or(0, usize::trailing_zeros),
            Opcode::ZExt | Opcode::SExt | Opcode::Trunc => self.of(value.operand(0)),
            Opcode::Phi => self.of_phi(value),
            Opcode::Load if self.guesses_rows && self.signature.is_argument(self.entry, value) => {
                self.guess(value, ROW_MULTIPLE)
            }
            _ => self.unknown(value, 0),
        };
        count.min(Self::ENOUGH)
    }

    fn of_phi(&mut self, phi: Value<'c>) -> u32 {
        let bytes =
            self.unrolls.filter(|&(header, _)| header == phi.block()).map(|(_, bytes)| bytes);
        let is_next_number = |way: Value<'c>| match way.opcode() {
            Opcode::Add => {
                bytes.is_some() && (way.operand(0), way.operand(1).as_int()) == (phi, Some(1))
            }
            _ => bytes.is_some_and(|bytes| way.base_and_offset() == (phi, bytes)),
        };
        let (steps, others): (Vec<_>, Vec<_>) = phi.operands().partition(|&it| is_next_number(it));
        self.is_unrolled |= !steps.is_empty();
        self.open.push(phi);
        let count = others.into_iter().map(|way| self.of(way)).min().unwrap_or(0);
        self.open.pop();
        count
    }
}
