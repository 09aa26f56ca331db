//! Writes out what SPIR-V has no instruction for, from the templates in `expansions.ll`.
//!
//! It comes last, as LLVM would put the intrinsics together again.

use std::collections::HashMap;

use inkwell::AtomicRMWBinOp as Change;

use super::layout::is_bfloat;
use super::{BLOCK_SCOPE, LOCAL_TEST, unsupported};
use crate::analysis::comparisons::Sign;
use crate::llvm::{Builder, Module, Opcode, Ordering, Type, Value};
use crate::support::failure::Result;
use crate::transforms::libraries::inline_from;

const TEMPLATES: &str = include_str!("expansions.ll");

/// A template's name, and what stands for each of its capitalised words.
struct Expansion<'c> {
    name: String,
    words: Vec<(&'static str, String)>,
    arguments: Vec<Value<'c>>,
}

pub fn expand(module: &Module) -> Result<()> {
    // The atomic stays where LLVM could not tell. Intel's runtime for CPUs takes every pointer for a local one.
    for call in module.calls_to(LOCAL_TEST) {
        call.replace(call.ty().zero());
    }
    // A template may use what another one defines.
    for round in 0.. {
        let (mut names, mut library) = (HashMap::new(), String::new());
        for instruction in module.instructions() {
            let Some(Expansion { name, words, arguments }) = expansion(module, instruction)? else {
                continue;
            };
            let fresh = format!("kernite_expansion_{round}_{}", names.len());
            let symbol = names.entry((name, words)).or_insert_with_key(|(name, words)| {
                let text = template(name)
                    .expect("it was looked for")
                    .replace(&format!("@{name}("), &format!("@{fresh}("));
                library +=
                    &words.iter().fold(text, |text, (word, value)| text.replace(word, value));
                library += "\n}\n\n";
                fresh
            });
            let result = if instruction.opcode() == Opcode::Store {
                arguments[1].ty()
            } else {
                instruction.ty()
            };
            let signature = result.function(&Vec::from_iter(arguments.iter().map(|it| it.ty())));
            instruction.replace(
                Builder::before(instruction).call(module.declare(symbol, signature), &arguments),
            );
        }
        if !library.is_empty() {
            inline_from(module, &library)?;
        }
        module.run("always-inline,globaldce")?;
        if library.is_empty() {
            break;
        }
    }
    Ok(())
}

/// The definition of `name`, less its closing brace.
fn template(name: &str) -> Option<&'static str> {
    let heading = format!(" @{name}(");
    TEMPLATES.split("\n}\n").find(|it| it.contains(&heading))
}

fn expansion<'c>(module: &Module<'c>, instruction: Value<'c>) -> Result<Option<Expansion<'c>>> {
    let (ty, opcode) = (instruction.ty(), instruction.opcode());
    Ok(match opcode {
        Opcode::Call if instruction.is_call_to("llvm.mem") => memory(module, instruction),
        Opcode::Call if instruction.is_call_to("llvm.") => intrinsic(instruction),
        Opcode::FPTrunc if is_bfloat(ty) && instruction.operand(0).ty().is_float(32) => {
            Some(Expansion {
                name: "to_bfloat".into(),
                words: Vec::new(),
                arguments: vec![instruction.operand(0)],
            })
        }
        Opcode::UDiv | Opcode::URem | Opcode::SDiv | Opcode::SRem if ty.bits() > Some(64) => {
            let (name, arguments) =
                (format!("{opcode:?}").to_lowercase(), instruction.operands().collect());
            Some(Expansion { name, words: integer(ty), arguments })
        }
        Opcode::Load | Opcode::Store | Opcode::AtomicRMW | Opcode::AtomicCmpXchg
            if instruction.is_atomic() =>
        {
            atomic(instruction)?
        }
        _ => None,
    })
}

fn integer(ty: Type) -> Vec<(&'static str, String)> {
    let bits = ty.bits().unwrap_or_else(|| ty.into_float_type().get_bit_width());
    let (double, top) = (format!("i{}", 2 * bits), (bits - 1).to_string());
    vec![("INT", format!("i{bits}")), ("DOUBLE", double), ("BITS", bits.to_string()), ("TOP", top)]
}

fn intrinsic(call: Value) -> Option<Expansion> {
    let (symbol, arguments) = (call.callee().name(), call.arguments());
    // The types follow the name, and each has a digit.
    let name =
        symbol.split('.').skip(1).take_while(|it| !it.contains(|it: char| it.is_ascii_digit()));
    let name = Vec::from_iter(name).join(".");
    template(&name)?;
    let (first, result) = (arguments[0].ty(), call.ty());
    let mut words = vec![("FIRST", first.to_string()), ("RESULT", result.to_string())];
    match &*name {
        _ if first.is_vector_type() => return None,
        "fptosi.sat" | "fptoui.sat" => words.extend(integer(result)),
        "ptrmask" => {}
        _ => words.extend(integer(first)),
    }
    Some(Expansion { name, words, arguments })
}

/// A `memset` or a `memmove`, in the widest words that its alignment and its length allow.
fn memory<'c>(module: &Module<'c>, call: Value<'c>) -> Option<Expansion<'c>> {
    let symbol = call.callee().name();
    let name = match Vec::from_iter(symbol.split('.'))[..] {
        [_, name @ ("memset" | "memmove"), pointer, ..] if pointer.len() == "p0".len() => name,
        _ => return None,
    };
    let (builder, context) = (Builder::before(call), module.context);
    let [mut to, mut from, len] = [0, 1, 2].map(|it| call.operand(it));
    let mut alignments = len.as_int().unwrap_or(1) | size_of::<u64>() | call.align_of(0);
    if name == "memmove" {
        alignments |= call.align_of(1);
        if to.ty() != from.ty() {
            [to, from] =
                [to, from].map(|it| builder.cast(Opcode::AddrSpaceCast, it, context.pointer()));
        }
    }
    let width = 1_usize << alignments.trailing_zeros();
    let words = vec![
        ("POINTER", to.ty().to_string()),
        ("INT", format!("i{}", 8 * width)),
        ("WIDTH", width.to_string()),
    ];
    let arguments = vec![to, from, builder.resize(len, context.int(64), Sign::Unsigned)];
    Some(Expansion { name: name.into(), words, arguments })
}

/// OpenCL has atomics of 32 and 64 bits only, and no `nand`.
fn atomic(operation: Value) -> Result<Option<Expansion>> {
    let (opcode, mut arguments) = (operation.opcode(), Vec::from_iter(operation.operands()));
    if opcode == Opcode::Store {
        arguments.reverse();
    }
    let (ty, change) = (
        arguments.get(1).map_or(operation.ty(), |it| it.ty()),
        operation.as_instruction().get_atomic_rmw_bin_op(),
    );
    let is_narrow = matches!(ty.bits(), Some(8 | 16));
    if !is_narrow && change != Some(Change::Nand) {
        return Ok(None);
    }
    let choose = |predicate| {
        format!(
            "%keeps = icmp {predicate} INT %old, %value\n%new = select i1 %keeps, INT %old, INT %value"
        )
    };
    let (name, new) = match (opcode, change) {
        (Opcode::Load, _) => ("atomic.load", String::new()),
        (Opcode::AtomicCmpXchg, _) => ("atomic.exchange", String::new()),
        (_, None | Some(Change::Xchg)) => ("atomic.change", "%new = or INT %value, 0".into()),
        (_, Some(Change::Nand)) => {
            ("atomic.change", "%both = and INT %old, %value\n%new = xor INT %both, -1".into())
        }
        (_, Some(Change::Max)) => ("atomic.change", choose("sgt")),
        (_, Some(Change::Min)) => ("atomic.change", choose("slt")),
        (_, Some(Change::UMax)) => ("atomic.change", choose("ugt")),
        (_, Some(Change::UMin)) => ("atomic.change", choose("ult")),
        (_, Some(plain @ (Change::Add | Change::Sub | Change::And | Change::Or | Change::Xor))) => {
            (
                "atomic.change",
                format!("%new = {} INT %old, %value", format!("{plain:?}").to_lowercase()),
            )
        }
        (_, Some(other)) => {
            return Err(unsupported(format_args!("an atomic `{other:?}` of `{ty}`")));
        }
    };
    let is_relaxed = operation
        .orderings()
        .iter()
        .all(|it| matches!(it, Ordering::Monotonic | Ordering::Unordered));
    let scope = if operation.has_scope(BLOCK_SCOPE) { BLOCK_SCOPE } else { "device" };
    let either = |narrow: &str, whole: &str| String::from(if is_narrow { narrow } else { whole });
    let words = vec![
        ("CHANGE", new),
        ("POINTER", arguments[0].ty().to_string()),
        ("INT", ty.to_string()),
        ("WORD", either("i32", &ty.to_string())),
        ("WIDTH", if ty.bits() == Some(64) { "8" } else { "4" }.into()),
        ("SHORTEN", either("trunc", "bitcast")),
        ("LENGTHEN", either("zext", "bitcast")),
        ("RESIZE", if ty.bits() == Some(64) { "bitcast" } else { "trunc" }.into()),
        ("SCOPE", format!("syncscope(\"{scope}\")")),
        ("ORDER", if is_relaxed { "monotonic" } else { "seq_cst" }.into()),
    ];
    Ok(Some(Expansion { name: name.into(), words, arguments }))
}
