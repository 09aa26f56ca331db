//! Lowers the operations that only one vendor has: inline assembly, and those the runtime names.
//!
//! Their operands move from memory to registers. Each piece of assembly leaves a marker, so that
//! one which another vendor's image can reach is an error at the user's line.

use std::mem::offset_of;

use kernite_abi::{Language, Native, intrinsic};

use super::panics::Sites;
use crate::analysis::panics::user_location;
use crate::llvm::{AttributeLoc, Builder, Context, Module, Type, Value};
use crate::passes::import::host_residue::mark_clean;
use crate::support::failure::{Failure, Result};
use crate::support::names;
use crate::target::ISAS;
use crate::transforms::edits::mark_pure;

/// Takes the language and the site of the assembly that follows it.
pub const MARKER: &str = "kernite.assembly";

/// Opens the name of each named operation.
pub const PREFIX: &str = "kernite.native.";

/// Opens the name of a named operation whose result depends on its operands alone.
const PURE: &str = "pure.";

/// Likewise, for one that is only safe where the kernel has put it, as it reads what they name.
const STEADY: &str = "steady.";

const WORD_BYTES: usize = size_of::<u64>();

struct Operation {
    language: u8,
    text: String,
    /// In the order in which the user's text numbers them.
    registers: Vec<Register>,
}

/// A scalar operand, or one element of an array.
#[derive(Clone, Copy)]
struct Register {
    letter: u8,
    /// Its place among the words, in bytes.
    offset: usize,
    is_read: bool,
    is_written: bool,
}

impl Operation {
    fn outputs(&self) -> impl Iterator<Item = Register> {
        self.registers.iter().copied().filter(|it| it.is_written)
    }

    fn inputs(&self) -> impl Iterator<Item = Register> {
        self.registers.iter().copied().filter(|it| it.is_read)
    }

    /// LLVM's number for a register. It counts all that are written, and then all that are read.
    fn number(&self, register: Register) -> usize {
        let mut all = self.outputs().chain(self.inputs());
        all.position(|it| it.offset == register.offset).expect("it is read or written")
    }
}

pub fn lower(module: &Module, sites: &mut Sites) -> Result<()> {
    let context = module.context;
    for call in module.calls_to(intrinsic::native) {
        let operation = read(module, call.operand(0));
        let operation =
            operation.ok_or_else(|| Failure::Internal("an operation is not a constant".into()))?;
        let builder = Builder::before(call);
        let place = |it: Register| {
            builder.offset(context.int(8), call.operand(1), context.int(64).constant(it.offset))
        };
        let ty = |it: Register| operand_type(context, it.letter);
        let outputs = Vec::from_iter(operation.outputs());
        let signature = match outputs[..] {
            [] => context.void(),
            [only] => ty(only),
            _ => Type::new(
                context
                    .struct_type(&Vec::from_iter(outputs.iter().map(|&it| ty(it).basic())), false),
            ),
        }
        .function(&Vec::from_iter(operation.inputs().map(ty)));

        let load = |it: Register| builder.load(ty(it), place(it), operand_bytes(it.letter));
        let arguments = Vec::from_iter(operation.inputs().map(load));
        let is_named = operation.language == Language::Named as u8;
        let result = if is_named {
            let named = module.declare(&format!("{PREFIX}{}", operation.text), signature);
            mark_clean(named);
            builder.call(named, &arguments)
        } else {
            mark(module, call, operation.language, sites);
            builder.assembly(
                &renumbered(&operation),
                &constraints(&operation),
                signature,
                &arguments,
            )
        };
        if is_named && operation.text.starts_with(PURE) {
            mark_pure(result.callee());
        } else if is_named && operation.text.starts_with(STEADY) {
            let attributes = ["memory", "nounwind", "willreturn"];
            result.callee().add_attributes(AttributeLoc::Function, &attributes);
        } else {
            result.add_attributes(AttributeLoc::Function, &["convergent", "nounwind", "nomerge"]);
        }
        for (index, &register) in outputs.iter().enumerate() {
            let output = if outputs.len() == 1 { result } else { builder.field(result, index) };
            builder.store(output, place(register), operand_bytes(register.letter));
        }
        call.erase();
    }
    Ok(())
}

fn read<'c>(module: &Module<'c>, pointer: Value<'c>) -> Option<Operation> {
    let record = module.contents(pointer)?;
    let (mut registers, mut offset) = (Vec::new(), 0_usize);
    for (field, is_read) in
        [(offset_of!(Native, outputs), false), (offset_of!(Native, inputs), true)]
    {
        for &[letter, low, high] in record.slice(module, field)?.as_chunks().0 {
            let is_written = !is_read || letter.is_ascii_uppercase();
            let letter = letter.to_ascii_lowercase();
            offset = offset.next_multiple_of(WORD_BYTES);
            for _ in 0..u16::from_le_bytes([low, high]) {
                registers.push(Register { letter, offset, is_read, is_written });
                offset += operand_bytes(letter);
            }
        }
    }
    Some(Operation {
        language: record.bytes[offset_of!(Native, language)],
        text: record.text(module, offset_of!(Native, text))?,
        registers,
    })
}

fn operand_bytes(letter: u8) -> usize {
    match letter {
        b'h' => 2,
        b'r' | b'f' => 4,
        _ => 8,
    }
}

fn operand_type(context: &Context, letter: u8) -> Type<'_> {
    match letter {
        b'h' => context.int(16),
        b'r' => context.int(32),
        b'l' => context.int(64),
        b'f' => Type::new(context.f32_type()),
        b'd' => Type::new(context.f64_type()),
        _ => context.pointer(),
    }
}

fn constraints(operation: &Operation) -> String {
    let isa = ISAS.iter().find(|isa| isa.facts().assembly as u8 == operation.language);
    let class = |it: Register| isa.expect("each language has one").register_class(it.letter);
    // An output may be written before the last input is read.
    let outputs = operation.outputs().map(|it| format!("=&{},", class(it)));
    let inputs = operation.inputs().map(|it| match it.is_written {
        true => format!("{},", operation.number(it)),
        false => format!("{},", class(it)),
    });
    outputs.chain(inputs).collect::<String>() + "~{memory}"
}

/// The user's text, with LLVM's number for each `$1` or `${1}`, and each `$1..4` written out.
fn renumbered(operation: &Operation) -> String {
    fn number(text: &str) -> Option<(usize, &str)> {
        let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
        Some((text[..text.len() - rest.len()].parse().ok()?, rest))
    }
    let count = operation.registers.len();
    // A number past the last stays past LLVM's last, so that the back end refuses it.
    let past_last = operation.outputs().count() + operation.inputs().count();
    let own = |n| operation.registers.get(n).map_or(past_last, |&it| operation.number(it));

    let (mut text, mut rest) = (String::new(), &*operation.text);
    while let Some((before, after)) = rest.split_once('$') {
        let opening = after.strip_prefix(['$', '{']).map_or("", |_| &after[..1]);
        text.extend([before, "$", opening]);
        rest = &after[opening.len()..];
        let Some((first, after)) = number(rest).filter(|_| opening != "$") else { continue };
        let range = after.strip_prefix("..").and_then(number).filter(|&(end, _)| end > first);
        let (end, after) = range.unwrap_or((first.saturating_add(1), after));
        text += &own(first).to_string();
        (first..end.min(count + 1)).skip(1).for_each(|n| text += &format!(", ${}", own(n)));
        rest = after;
    }
    text + rest
}

fn mark<'c>(module: &Module<'c>, call: Value<'c>, language: u8, sites: &mut Sites) {
    let mut frames = call.frames();
    frames.retain(|frame| !names::is_in(&names::path(&frame.symbol), &["kernite"]));
    let caller =
        frames.first().map(|frame| names::short(&names::path(&frame.symbol))).unwrap_or_default();
    let location = user_location(frames.into_iter().map(|frame| frame.location));
    let site = sites.number(module, &caller, location);
    let number = site.ty();
    let marker = module.declare(MARKER, module.context.void().function(&[number, number]));
    marker.add_attributes(AttributeLoc::Function, &["nomerge"]);
    Builder::before(call).call(marker, &[number.constant(language.into()), site]);
}

pub fn has_assembly(module: &Module) -> bool {
    !module.calls_to(MARKER).is_empty()
}
