//! Finds the stores that fill one struct in a buffer, and could all wait for the last of them.

use std::ops::Range;

use crate::analysis::loops::gains;
use crate::analysis::origins::GLOBAL;
use crate::llvm::{Module, Opcode, Value};

/// The bytes of the narrowest and of the widest piece that a lane copies.
const WORD: usize = 4;
pub const WIDEST: usize = 16;

/// A shorter run gains too little.
const SHORTEST: usize = 24;

pub struct Run<'c> {
    /// Its bytes are so many from `start` past this.
    pub base: Value<'c>,
    pub start: usize,
    pub bytes: usize,
    /// A power of two that divides both its address and its bytes.
    pub piece: usize,
    /// In their order, each with its offset from the start.
    pub stores: Vec<(Value<'c>, usize)>,
}

/// Each ends before the next begins.
pub fn find<'c>(module: &Module<'c>, function: Value<'c>) -> Vec<Run<'c>> {
    let mut runs = Vec::new();
    for instructions in function.blocks().into_iter().map(|it| it.instructions()) {
        let mut rest = &instructions[..];
        while let Some(first) =
            rest.iter().position(|&it| it.opcode() == Opcode::Store && reach(module, it).is_some())
        {
            let stores = gather(module, &rest[first..]);
            let last = stores.last().map_or(rest[first], |it| it.0);
            rest = &rest[rest.iter().position(|&it| it == last).unwrap_or(first) + 1..];
            runs.extend(Run::new(stores));
        }
    }
    runs
}

/// The base of a plain load or store in global memory, and its bytes from there.
fn reach<'c>(module: &Module<'c>, access: Value<'c>) -> Option<(Value<'c>, Range<isize>)> {
    matches!(access.opcode(), Opcode::Load | Opcode::Store).then_some(())?;
    let (_, bytes) = access.reach_through(module, access.pointer_index())?;
    let (base, start) = access.operand(access.pointer_index()).base_and_offset();
    (base.ty().space() == GLOBAL)
        .then_some((base, start as isize..start.wrapping_add(bytes?) as isize))
}

/// The stores with the base of the first of `instructions`, up to one that could see that they wait.
fn gather<'c>(module: &Module<'c>, instructions: &[Value<'c>]) -> Vec<(Value<'c>, Range<isize>)> {
    let (mut stores, base) =
        (Vec::<(_, Range<isize>)>::new(), instructions[0].operand(1).base_and_offset().0);
    for &next in instructions {
        match reach(module, next) {
            Some((other, own)) if other == base => {
                if stores.iter().any(|(_, it)| it.start < own.end && own.start < it.end) {
                    break;
                }
                stores.extend((next.opcode() == Opcode::Store).then_some((next, own)));
            }
            Some((other, _))
                if next.opcode() == Opcode::Load && are_apart(base, other, next.function()) => {}
            None if is_blind(next) => {}
            _ => break,
        }
    }
    stores
}

/// Whether two pointers are into different buffers, of which one overlaps no other.
fn are_apart<'c>(a: Value<'c>, b: Value<'c>, function: Value<'c>) -> bool {
    let buffers = [a, b].map(gains::base);
    buffers[0] != buffers[1]
        && buffers.iter().all(|it| function.parameters().contains(it))
        && buffers.iter().any(|&it| function.has_parameter_with(it, "noalias"))
}

/// Whether `instruction` neither reaches global memory nor lets another thread do so.
fn is_blind(instruction: Value) -> bool {
    match instruction.opcode() {
        Opcode::Load | Opcode::Store => {
            instruction.is_plain_access()
                && instruction.operand(instruction.pointer_index()).ty().space() > GLOBAL
        }
        Opcode::Call => {
            instruction.callee().is_function() && instruction.callee().has_attribute("speculatable")
        }
        _ => !instruction.is_atomic(),
    }
}

impl<'c> Run<'c> {
    pub fn pieces(&self) -> usize {
        self.bytes / self.piece
    }

    /// `None` if the `stores`, which do not overlap, leave a gap or are few.
    fn new(stores: Vec<(Value<'c>, Range<isize>)>) -> Option<Self> {
        let start = stores.iter().map(|it| it.1.start).min()?;
        let bytes = stores.iter().map(|it| it.1.end.abs_diff(start)).max()?;
        let is_whole = stores.iter().map(|it| it.1.len()).sum::<usize>() == bytes;
        let stores = Vec::from_iter(
            stores.into_iter().map(|(store, own)| (store, own.start.abs_diff(start))),
        );
        let zeros = stores
            .iter()
            .map(|&(store, offset)| (store.align() | offset | bytes | WIDEST).trailing_zeros());
        let (piece, base) = (1 << zeros.max()?, stores[0].0.operand(1).base_and_offset().0);
        (is_whole && bytes >= SHORTEST && piece >= WORD).then_some(Self {
            base,
            start: start as usize,
            bytes,
            piece,
            stores,
        })
    }
}
