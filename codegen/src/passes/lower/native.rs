//! Lowers the operations that only one vendor has: inline assembly, and those the runtime names.
//!
//! Their operands move from memory to registers. Each piece of assembly leaves a marker, so that
//! one which another vendor's image can reach is an error at the user's line.

use std::mem::offset_of;

use kernite_abi::{Language, Native, intrinsic};

use super::panics::Sites;
use crate::analysis::panics::user_location;
use crate::llvm::{AttributeLoc, Builder, Context, Module, Type, Value};
use crate::support::failure::{Failure, Result};
use crate::support::names;
use crate::target::ISAS;

/// Takes the language and the site of the assembly that follows it.
pub const MARKER: &str = "kernite.assembly";

/// Opens the name of each named operation.
pub const PREFIX: &str = "kernite.native.";

const WORD_BYTES: usize = size_of::<u64>();

struct Operation {
    language: u8,
    text: String,
    outputs: Vec<u8>,
    inputs: Vec<u8>,
}

pub fn lower(module: &Module, sites: &mut Sites) -> Result<()> {
    let context = module.context;
    for call in module.calls_to(intrinsic::native) {
        let operation = read(module, call.operand(0));
        let operation =
            operation.ok_or_else(|| Failure::Internal("an operation is not a constant".into()))?;
        let builder = Builder::before(call);
        let word = |index| {
            builder.offset(context.int(64), call.operand(1), context.int(64).constant(index))
        };
        let types = |letters: &[u8]| {
            letters.iter().map(|&it| operand_type(context, it)).collect::<Vec<_>>()
        };
        let (outputs, inputs) = (types(&operation.outputs), types(&operation.inputs));
        let signature = match outputs[..] {
            [] => context.void(),
            [only] => only,
            _ => Type::new(
                context.struct_type(&Vec::from_iter(outputs.iter().map(|it| it.basic())), false),
            ),
        }
        .function(&inputs);

        let places = inputs.iter().zip(outputs.len()..);
        let arguments: Vec<_> =
            places.map(|(&ty, index)| builder.load(ty, word(index), WORD_BYTES)).collect();
        let result = if operation.language == Language::Named as u8 {
            builder
                .call(module.declare(&format!("{PREFIX}{}", operation.text), signature), &arguments)
        } else {
            mark(module, call, operation.language, sites);
            builder.assembly(&operation.text, &constraints(&operation), signature, &arguments)
        };
        result.add_attributes(AttributeLoc::Function, &["convergent", "nounwind", "nomerge"]);
        for index in 0..outputs.len() {
            let output = if outputs.len() == 1 { result } else { builder.field(result, index) };
            builder.store(output, word(index), WORD_BYTES);
        }
        call.erase();
    }
    Ok(())
}

fn read<'c>(module: &Module<'c>, pointer: Value<'c>) -> Option<Operation> {
    let record = module.contents(pointer)?;
    Some(Operation {
        language: record.bytes[offset_of!(Native, language)],
        text: record.text(module, offset_of!(Native, text))?,
        outputs: record.slice(module, offset_of!(Native, outputs))?,
        inputs: record.slice(module, offset_of!(Native, inputs))?,
    })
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
    let register = |&letter: &u8| isa.expect("each language has one").register_class(letter);
    // An output may be written before the last input is read.
    let outputs = operation.outputs.iter().map(|letter| format!("=&{},", register(letter)));
    let inputs = operation.inputs.iter().map(|letter| format!("{},", register(letter)));
    outputs.chain(inputs).collect::<String>() + "~{memory}"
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
