//! Has `-x` and `x.abs()` change only the sign bit, where the result's bits can be seen.
//!
//! PTX's `neg` and `abs` turn a NaN into any other, so `total_cmp` and `to_bits` would differ from
//! the host's: llvm/llvm-project#219089. No release of LLVM makes this needless yet.
//!
//! Arithmetic keeps those two instructions, which cost it nothing.

use std::collections::HashSet;

use super::opaque;
use crate::llvm::{Builder, Module, Opcode, Value};

/// The intrinsics that pass on a float's bits.
const KEEP_BITS: [&str; 5] =
    ["llvm.copysign.", "llvm.fabs.", "llvm.nvvm.d2i.", "llvm.nvvm.lohi.", "llvm.nvvm.shfl."];

pub fn keep_bits_of_nans(module: &Module) {
    for change in module.instructions() {
        let Some(text) = bitwise_form(change) else { continue };
        // Arithmetic may give a NaN either sign, so a choice between `y` and `-y` shows nothing.
        let is_computed = is_computed(change.operand(0));
        let mut observers = change.users();
        observers.retain(|&user| shows_bits(user) && !(is_computed && chooses(user)));
        if observers.is_empty() {
            continue;
        }
        let builder = Builder::before(change);
        let exact = builder.each_element(change.operand(0), |it| opaque::apply(&builder, text, it));
        for user in observers {
            for index in (0..user.operand_count()).filter(|&it| user.operand(it) == change) {
                user.set_operand(index, exact);
            }
        }
    }
}

fn bitwise_form(instruction: Value) -> Option<&'static str> {
    let float = instruction.ty().scalar();
    let forms = if instruction.opcode() == Opcode::FNeg {
        ["xor.b32 $0, $1, 0x80000000;", "xor.b64 $0, $1, 0x8000000000000000;"]
    } else if instruction.is_call_to("llvm.fabs.") {
        ["and.b32 $0, $1, 0x7fffffff;", "and.b64 $0, $1, 0x7fffffffffffffff;"]
    } else {
        return None;
    };
    (float.is_float(32) || float.is_float(64)).then_some(forms[usize::from(float.is_float(64))])
}

/// Whether the bits of a float that `user` takes can reach anything but arithmetic.
fn shows_bits(user: Value) -> bool {
    let (mut pending, mut seen) = (vec![user], HashSet::new());
    while let Some(user) = pending.pop() {
        if chooses(user) || bitwise_form(user).is_some() {
            pending.extend(user.users().into_iter().filter(|&it| seen.insert(it)));
        } else if !is_arithmetic(user) {
            return true;
        }
    }
    false
}

/// Whether `value` is always a constant or the result of arithmetic.
fn is_computed(value: Value) -> bool {
    let (mut pending, mut seen) = (vec![value], HashSet::new());
    while let Some(value) = pending.pop() {
        if chooses(value) {
            let choices = value.operands().skip(usize::from(value.opcode() == Opcode::Select));
            pending.extend(choices.filter(|&it| seen.insert(it)));
        } else if !value.is_constant() && !is_arithmetic(value) {
            return false;
        }
    }
    true
}

fn chooses(value: Value) -> bool {
    matches!(value.opcode(), Opcode::Select | Opcode::Phi | Opcode::Freeze)
}

/// Whether this operation takes all NaNs alike, and may give any.
fn is_arithmetic(value: Value) -> bool {
    use Opcode::*;
    matches!(value.opcode(), FAdd | FSub | FMul | FDiv | FCmp)
        || matches!(value.opcode(), FPExt | FPTrunc | FPToSI | FPToUI | SIToFP | UIToFP)
        || value.is_call_to("llvm.") && !KEEP_BITS.iter().any(|prefix| value.is_call_to(prefix))
}
