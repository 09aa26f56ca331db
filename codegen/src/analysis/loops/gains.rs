//! Tells whether writing out a loop would free a local array, or fold work: the loads from a table,
//! a division or a maths function.

use std::collections::HashSet;

use crate::analysis::maths;
use crate::kernel::{ENTRY, FAULT};
use crate::llvm::{Block, Opcode, Value};

/// The bytes of the largest variable that stays in registers though an index into it varies.
pub const LARGEST_IN_REGISTERS: usize = 256;

/// Whether what the loop with this `header` counts reaches one of those.
///
/// If it `is_outer` to a loop that stays, its copies are long, and any loaded index rules an array out.
pub fn by_constant_counter<'c>(header: Block<'c>, is_outer: bool) -> bool {
    let function = header.terminator().function();
    let buffers = if function.name() == ENTRY { function.parameters() } else { Vec::new() };
    let may_be_local = |pointer| may_be_local(pointer, &buffers, is_outer);
    let is_index = |value: &Value| value.ty().is_int_type() || value.ty().is_pointer_type();
    let is_counter = |&phi: &Value<'c>| {
        let is_step = |it: Value<'c>| {
            it.opcode() == Opcode::Add && it.operand(0) == phi && it.operand(1).is_constant()
        };
        phi.ty().is_pointer_type()
            || is_index(&phi) && phi.operands().any(|it| it.is_constant() || is_step(it))
    };
    let phis = header.phis().into_iter();
    let (mut pending, mut seen) = (Vec::from_iter(phis.filter(is_counter)), HashSet::new());
    while let Some(value) = pending.pop() {
        for user in value.users().into_iter().filter(|&user| seen.insert((value, user))) {
            let is_constant_too = || user.operands().all(|it| it == value || it.is_constant());
            match user.opcode() {
                Opcode::Load | Opcode::Store
                    if user.operand(user.pointer_index()) == value && may_be_local(value) =>
                {
                    return true;
                }
                Opcode::Load | Opcode::Store => {}
                // The stages of a tree or of a transform, whose strides become part of addresses.
                Opcode::Phi
                    if user.block() == header
                        && matches!(value.opcode(), Opcode::Shl | Opcode::LShr)
                        && value.operand(0) == user =>
                {
                    return true;
                }
                Opcode::Call if user.is_call_to(FAULT) => {}
                Opcode::Call if user.arguments().into_iter().any(may_be_local) => {
                    return true;
                }
                Opcode::UDiv | Opcode::URem | Opcode::SDiv | Opcode::SRem
                    if user.operand(1) == value =>
                {
                    return true;
                }
                Opcode::Call if user.is_call_to(maths::PREFIX) && is_constant_too() => return true,
                _ if is_constant_too() => pending.push(user),
                _ if is_index(&user) || user.ty().is_struct_type() => pending.push(user),
                _ => {}
            }
        }
    }
    false
}

/// Whether `value` is a pointer that is not known to be into memory that no unrolling does away with.
fn may_be_local<'c>(value: Value<'c>, buffers: &[Value<'c>], is_outer: bool) -> bool {
    let (mut pending, mut seen) = (vec![value], HashSet::new());
    while let Some(root) = pending.pop().filter(|it| it.ty().is_pointer_type()).map(base) {
        match root.opcode() {
            Opcode::Phi if seen.insert(root) => pending.extend(root.operands()),
            Opcode::Phi => {}
            Opcode::Alloca if stays_in_memory(root, is_outer) => {}
            _ if root.is_variable() && root.is_mutable() || buffers.contains(&root) => {}
            _ => return true,
        }
    }
    false
}

pub fn base(pointer: Value) -> Value {
    if pointer.opcode() == Opcode::GetElementPtr { base(pointer.operand(0)) } else { pointer }
}

/// Whether a local `variable` is too large for selects, and has an index that is loaded.
fn stays_in_memory(variable: Value, is_outer: bool) -> bool {
    let ty = variable.allocated_type();
    if !ty.is_array_type()
        || ty.into_array_type().len() as usize <= LARGEST_IN_REGISTERS && !is_outer
    {
        return false;
    }
    let (mut pointers, mut indices, mut seen) = (vec![variable], Vec::new(), HashSet::new());
    while let Some(pointer) = pointers.pop() {
        for user in
            pointer.users().into_iter().filter(|&it| it.ty().is_pointer_type() && seen.insert(it))
        {
            indices.extend((user.opcode() == Opcode::GetElementPtr).then(|| user.operand(1)));
            pointers.extend((user.opcode() != Opcode::Load).then_some(user));
        }
    }
    let own = seen.clone();
    while let Some(index) = indices.pop() {
        if index.opcode() == Opcode::Load {
            let from = base(index.operand(0));
            if own.contains(&from)
                || from == variable
                || is_outer && from.opcode() == Opcode::Alloca
                || !from.is_instruction() && !from.is_constant()
            {
                return true;
            }
        } else if index.is_instruction() && seen.insert(index) {
            indices.extend(index.operands().filter(|it| it.ty().is_int_type()));
        }
    }
    false
}
