//! Tells which memory a pointer may point into.

use std::collections::HashSet;

use crate::llvm::{Opcode, Value};

// LLVM's GPU back ends agree on these numbers.
pub const GLOBAL: u16 = 1;
pub const SHARED: u16 = 3;
pub const CONSTANT: u16 = 4;
pub const LOCAL: u16 = 5;

/// The address space of each pointer that `pointer` is derived from, with 0 for an unknown one.
///
/// A [number](is_number) points nowhere, and so adds none.
pub fn spaces(pointer: Value) -> HashSet<u16> {
    let (mut pending, mut seen, mut spaces) = (vec![pointer], HashSet::new(), HashSet::new());
    while let Some(next) = pending.pop() {
        if !seen.insert(next) || is_number(next) {
            continue;
        }
        match (next.ty().space(), next.opcode()) {
            (0, Opcode::GetElementPtr | Opcode::AddrSpaceCast) => pending.push(next.operand(0)),
            (0, Opcode::Phi) => pending.extend(next.operands()),
            (0, Opcode::Select) => pending.extend(next.operands().skip(1)),
            (0, Opcode::Alloca) => _ = spaces.insert(LOCAL),
            (space, _) => _ = spaces.insert(space),
        }
    }
    spaces
}

/// Whether `value` is a constant generic pointer to no variable: null, or a dangling address.
pub fn is_number(value: Value) -> bool {
    let is_generic = value.is_constant() && value.ty().is_pointer_type() && value.ty().space() == 0;
    is_generic
        && match value.opcode() {
            Opcode::IntToPtr => true,
            Opcode::GetElementPtr => is_number(value.operand(0)),
            _ => value.is_null(),
        }
}
