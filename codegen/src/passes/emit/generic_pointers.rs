//! Keeps a pointer generic where a narrower address space would change its value.
//!
//! LLVM's inference of address spaces takes null, a dangling address and wrapping arithmetic into
//! shared, constant and local memory. Their addresses have 32 bits and start at 0, so `None` would
//! come back as `Some`. It stops at an opaque copy. LLVM 23 still needs this.

use std::collections::{HashMap, HashSet};

use crate::analysis::origins::{GLOBAL, is_number, spaces};
use crate::llvm::{Builder, Module, Opcode, Value};
use crate::support::failure::{Failure, Result};
use crate::transforms::edits::mark_pure;

/// Returns its argument.
pub const OPAQUE: &str = "kernite.opaque_pointer";

/// A copy of `pointer` whose address space LLVM cannot infer.
pub fn opaque<'c>(module: &Module<'c>, builder: &Builder<'c>, pointer: Value<'c>) -> Value<'c> {
    let function = module.declare(OPAQUE, pointer.ty().function(&[pointer.ty()]));
    mark_pure(function);
    builder.call(function, &[pointer])
}

/// Whether `value` is the null pointer, or such a copy of it.
pub fn is_null(value: Value) -> bool {
    let own = if value.is_call_to(OPAQUE) { value.operand(0) } else { value };
    own.is_constant() && own.is_null() && own.ty().space() == 0
}

/// Runs before LLVM infers address spaces.
pub fn protect(module: &Module) {
    for function in module.definitions() {
        let mut copies = HashMap::new();
        for instruction in function.instructions() {
            let pointers = match instruction.opcode() {
                Opcode::Phi | Opcode::Select | Opcode::ICmp => 0..instruction.operand_count(),
                Opcode::GetElementPtr if instruction.ty().is_pointer_type() => 0..1,
                _ => continue,
            };
            for index in pointers {
                let pointer = instruction.operand(index);
                if is_number(pointer) && may_be_narrowed(instruction) {
                    let start = Builder::before(function.first_instruction().skip_allocas());
                    let copy = || opaque(module, &start, pointer);
                    instruction.set_operand(index, *copies.entry(pointer).or_insert_with(copy));
                } else if may_wrap(instruction) && may_be_narrowed(instruction) {
                    instruction
                        .set_operand(0, opaque(module, &Builder::before(instruction), pointer));
                }
            }
        }
    }
}

/// Runs last. A `freeze` outlasts the back end's own inference, and then folds away.
pub fn finish(module: &Module) -> Result<()> {
    // The back end would do this first, and find more numbers.
    module.run("function(sroa<preserve-cfg>)")?;
    protect(module);
    for call in module.calls_to(OPAQUE) {
        call.replace(Builder::before(call).freeze(call.operand(0)));
    }
    // AMD's optimiser infers as it goes, and could meet a number that it has only just folded.
    if module.instructions().into_iter().flat_map(Value::operands).any(is_cut_short) {
        return Err(Failure::Internal("a dangling address lost its upper half".into()));
    }
    Ok(())
}

fn is_cut_short(value: Value) -> bool {
    value.opcode() == Opcode::AddrSpaceCast
        && value.ty().space() != GLOBAL
        && is_number(value.operand(0))
        && !value.operand(0).is_null()
}

/// A global address is the generic one, so nothing is lost among those.
fn may_be_narrowed(instruction: Value) -> bool {
    let pointers = instruction.operands().filter(|operand| operand.ty().is_pointer_type());
    pointers.flat_map(spaces).collect::<HashSet<_>>() != HashSet::from([GLOBAL])
}

/// Whether this address may leave its variable, and is used for more than an access.
fn may_wrap(address: Value) -> bool {
    if address.opcode() != Opcode::GetElementPtr
        || address.is_in_bounds()
        || address.ty().space() != 0
    {
        return false;
    }
    let (mut pending, mut seen) = (vec![address], HashSet::new());
    while let Some(pointer) = pending.pop() {
        for user in pointer.users().into_iter().filter(|&user| seen.insert((pointer, user))) {
            match user.opcode() {
                Opcode::GetElementPtr | Opcode::Phi | Opcode::Select => pending.push(user),
                Opcode::Load
                | Opcode::AtomicRMW
                | Opcode::AtomicCmpXchg
                | Opcode::AddrSpaceCast => {}
                Opcode::Store if user.operand(0) != pointer => {}
                Opcode::ICmp if user.users().into_iter().all(|it| it.is_call_to("llvm.assume")) => {
                }
                _ if user.is_call_to("llvm.") => {}
                _ => return true,
            }
        }
    }
    false
}
