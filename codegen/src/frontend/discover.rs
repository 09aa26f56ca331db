//! Finds the records of kernel instances among a crate's constants.

use std::collections::HashSet;
use std::mem::offset_of;

use kernite_abi::{Descriptor, KERNEL_MARKER, Options};

use crate::kernel::{Kernel, Layout};
use crate::llvm::{Module, Value};

/// The instances, in an order that does not depend on rustc's.
pub fn kernels(module: &Module) -> Vec<Kernel> {
    let mut kernels: Vec<_> =
        module.variables().into_iter().filter_map(|it| read(module, it)).collect();
    let mut seen = HashSet::new();
    kernels.retain(|kernel| seen.insert(kernel.id));
    kernels.sort_by(|a, b| (a.definition, &a.path, a.id).cmp(&(b.definition, &b.path, b.id)));
    kernels
}

fn read<'c>(module: &Module<'c>, variable: Value<'c>) -> Option<Kernel> {
    let record = module.marked(variable, KERNEL_MARKER)?;
    let function = |offset| record.address(offset).expect("a descriptor names its functions");
    let option = |offset| offset_of!(Descriptor, options) + offset;

    let captures_words = record.word(offset_of!(Descriptor, captured_bytes)) >= size_of::<usize>();
    Some(Kernel {
        id: record.array(offset_of!(Descriptor, id)),
        path: returned_text(module, function(offset_of!(Descriptor, name)))
            .unwrap_or_else(|| "kernel".into()),
        definition: u64::from_ne_bytes(record.array(offset_of!(Descriptor, definition))),
        source: record.text(module, offset_of!(Descriptor, source)).unwrap_or_default(),
        entry: function(offset_of!(Descriptor, entry)).name(),
        fault: function(offset_of!(Descriptor, fault)).name(),
        closures: captures_words.then(|| function(offset_of!(Descriptor, closures)).name()),
        arguments: Layout {
            size: record.word(offset_of!(Descriptor, argument_bytes)),
            align: record.word(offset_of!(Descriptor, argument_align)),
        },
        signature: record.array(offset_of!(Descriptor, signature)),
        options: Options {
            block: [0, 1, 2].map(|axis| {
                record.word(option(offset_of!(Options, block)) + axis * size_of::<usize>())
            }),
            min_blocks: record.word(option(offset_of!(Options, min_blocks))),
            cluster: record.word(option(offset_of!(Options, cluster))),
            recursion_bytes: record.word(option(offset_of!(Options, recursion_bytes))),
            exact: record.bytes[option(offset_of!(Options, exact))] != 0,
            fast_math: record.bytes[option(offset_of!(Options, fast_math))] != 0,
        },
    })
}

/// The one string that `function` mentions.
fn returned_text<'c>(module: &Module<'c>, function: Value<'c>) -> Option<String> {
    let mut symbols = Vec::new();
    for operand in function.instructions().into_iter().flat_map(Value::operands) {
        operand.collect_symbols(&mut symbols);
    }
    String::from_utf8(symbols.into_iter().find_map(|symbol| module.bytes_at(symbol))?).ok()
}
