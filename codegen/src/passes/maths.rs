//! Sends what the host leaves to its C library and to compiler-rt to the library in `builtins/`.
//!
//! The back ends accept most of these operations, and then give approximations or garbage.

use kernite_abi::Options;

use super::{anonymise, define_from, host_residue, mark_pure};
use crate::failure::Result;
use crate::llvm::{Builder, Module, Opcode, Type, Value};

/// Opens the name of each builtin.
pub const PREFIX: &str = "kernite_";

const BUILTINS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/builtins.bc"));

/// The C names of the `f64` functions. Those of the `f32` ones end in another `f`.
const FUNCTIONS: &[&str] = &[
    "acos", "acosh", "asin", "asinh", "atan", "atan2", "atanh", "cbrt", "cos", "cosh", "exp",
    "exp10", "exp2", "expm1", "fdim", "fmod", "hypot", "log", "log10", "log1p", "log2", "pow",
    "powi", "round", "sin", "sinh", "tan", "tanh",
];

/// Those that have a version for `fast_math`.
const FAST: &[&str] =
    &["cosf", "exp10f", "exp2f", "expf", "log10f", "log2f", "logf", "powf", "sinf", "tanf"];

/// The floating-point intrinsics that every back end computes exactly.
const EXACT: &[&str] = &[
    "canonicalize",
    "ceil",
    "copysign",
    "fabs",
    "floor",
    "fma",
    "fmuladd",
    "maximum",
    "maximumnum",
    "maxnum",
    "minimum",
    "minimumnum",
    "minnum",
    "nearbyint",
    "rint",
    "roundeven",
    "sqrt",
    "trunc",
];

/// The name, less [`PREFIX`], of the builtin that replaces the declaration `function`.
pub fn builtin_for(function: Value) -> Option<String> {
    let (name, signature) = (function.name(), function.value_type());
    let result = signature.result();
    match name.split('.').collect::<Vec<_>>()[..] {
        ["memcmp" | "bcmp"] => Some("memcmp".into()),
        ["llvm", "fptosi", "sat", "i128", float @ ("f32" | "f64")] => {
            Some(format!("{float}_to_i128"))
        }
        ["llvm", "fptoui", "sat", "i128", float @ ("f32" | "f64")] => {
            Some(format!("{float}_to_u128"))
        }
        ["llvm", name, ..] if FUNCTIONS.contains(&name) => c_name(name, result),
        [name] if signature.parameters().iter().all(|&parameter| parameter == result) => {
            FUNCTIONS.iter().filter_map(|known| c_name(known, result)).find(|known| known == name)
        }
        _ => None,
    }
}

fn c_name(function: &str, ty: Type) -> Option<String> {
    (ty.is_f32() || ty.is_f64())
        .then(|| format!("{function}{}", if ty.is_f32() { "f" } else { "" }))
}

/// Whether `function`, one of LLVM's intrinsics, could give a GPU's approximation of a float.
pub fn is_inexact(function: Value) -> bool {
    let result = function.value_type().result();
    let parts = if result.is_struct_type() { result.parts() } else { vec![result.scalar()] };
    let name = function.name();
    let is_exact = name.split('.').nth(1).is_some_and(|operation| EXACT.contains(&operation));
    !is_exact && parts.iter().any(|part| part.is_f32() || part.is_f64())
}

pub fn redirect(module: &Module, options: &Options) {
    for function in module.functions().into_iter().filter(|function| function.is_declaration()) {
        if let Some(name) = builtin_for(function) {
            let variant = if options.fast_math && FAST.contains(&&*name) { "fast_" } else { "" };
            function.replace(declare(module, &format!("{variant}{name}"), function.value_type()));
        }
    }
    for instruction in module.instructions() {
        if let Some(name) = builtin_for_instruction(instruction) {
            let operands: Vec<_> = instruction.operands().collect();
            let types: Vec<_> = operands.iter().map(|operand| operand.ty()).collect();
            let builtin = declare(module, &name, instruction.ty().function(&types));
            instruction.replace(Builder::before(instruction).call(builtin, &operands));
        }
    }
}

fn builtin_for_instruction(instruction: Value) -> Option<String> {
    let float = |ty: Type| if ty.is_f32() { "f32" } else { "f64" };
    let from_wide = |wide| {
        let is_wide = instruction.operand(0).ty().bits()? == 128;
        is_wide.then(|| format!("{wide}_to_{}", float(instruction.ty())))
    };
    let to_wide = |wide| {
        let is_wide = instruction.ty().bits()? == 128;
        is_wide.then(|| format!("{}_to_{wide}", float(instruction.operand(0).ty())))
    };
    match instruction.opcode() {
        Opcode::FRem => c_name("fmod", instruction.ty()),
        Opcode::SIToFP => from_wide("i128"),
        Opcode::UIToFP => from_wide("u128"),
        Opcode::FPToSI => to_wide("i128"),
        Opcode::FPToUI => to_wide("u128"),
        _ => None,
    }
}

fn declare<'c>(module: &Module<'c>, name: &str, signature: Type<'c>) -> Value<'c> {
    let builtin = module.declare(&format!("{PREFIX}{name}"), signature);
    if !signature.parameters().iter().any(|parameter| parameter.is_pointer_type()) {
        mark_pure(builtin);
    }
    builtin
}

/// Gives the builtins their bodies, which leaves calls to the hardware's approximations.
pub fn link_builtins(module: &Module) -> Result<()> {
    let is_builtin =
        |function: &Value| function.is_declaration() && function.name().starts_with(PREFIX);
    if module.functions().iter().any(is_builtin) {
        define_from(module, module.context.open_bitcode(BUILTINS)?)?;
        host_residue::remove(module)?;
        anonymise::strip(module)?;
        module.functions().into_iter().filter(is_builtin).for_each(mark_pure);
    }
    Ok(())
}
