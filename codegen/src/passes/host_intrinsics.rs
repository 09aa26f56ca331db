//! Replaces the x86 intrinsics and inline assembly that have a portable meaning.
//!
//! Crates such as `glam` and `libm` choose them by the host's `cfg`s. The rest is left for
//! `validate`, which refuses what the kernel still reaches after constants are folded.

use super::{host_equivalents, host_features};
use crate::failure::Result;
use crate::llvm::{Builder, Module, Type, Value};

/// The function that stands for inline assembly.
pub const ASSEMBLY: &str = "kernite.host_assembly";

pub fn replace(module: &Module) -> Result<()> {
    let mut equivalents = String::new();
    for function in module.functions() {
        let name = function.name();
        if name.starts_with("llvm.prefetch") {
            function.call_sites().into_iter().for_each(Value::erase);
        } else if name.starts_with("llvm.x86.") {
            for call in function.call_sites() {
                let name = format!("x86.equivalent.{}", equivalents.len());
                if let Some(text) = host_equivalents::define(&name, call) {
                    let equivalent = module.add_function(&name, function.value_type());
                    call.replace(Builder::before(call).call(equivalent, &call.arguments()));
                    equivalents += &text;
                }
            }
        }
    }
    host_features::fault_where_needed(module);
    if equivalents.is_empty() { Ok(()) } else { super::inline_from(module, &equivalents) }
}

fn float_intrinsic<'c>(module: &Module<'c>, operation: &str, signature: Type<'c>) -> Value<'c> {
    let bits = if signature.result().is_f32() { 32 } else { 64 };
    module.declare(&format!("llvm.{operation}.f{bits}"), signature)
}

pub fn replace_assembly<'c>(module: &Module<'c>, call: Value<'c>) {
    let (text, result) = (call.callee().assembly().unwrap_or_default(), call.ty());
    let words: Vec<_> =
        text.split(|c: char| !c.is_ascii_alphabetic()).filter(|it| it.len() > 1).collect();
    if text.trim().is_empty() && result.is_void_type() {
        // This is `black_box`, which promises nothing.
        call.erase();
    } else if let (["sqrtss" | "sqrtsd"], [x]) = (&words[..], &call.arguments()[..])
        && x.ty() == result
        && (result.is_f32() || result.is_f64())
    {
        let sqrt = float_intrinsic(module, "sqrt", call.signature());
        call.replace(Builder::before(call).call(sqrt, &[*x]));
    } else if !host_features::is_cpuid(call) {
        refuse_assembly(module, call);
    }
}

/// Puts a call to [`ASSEMBLY`] before `instruction`. If the one is reachable, so is the other.
pub fn refuse_assembly<'c>(module: &Module<'c>, instruction: Value<'c>) {
    let marker = module.declare(ASSEMBLY, module.context.void().function(&[]));
    Builder::before(instruction).call(marker, &[]);
}
