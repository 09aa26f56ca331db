//! The shared memory that passes add to a kernel whose block is declared.

use crate::analysis::origins::SHARED;
use crate::analysis::references::References;
use crate::llvm::{Builder, Linkage, Module, Opcode, Value};

const PREFIX: &str = "kernite_added_";

/// A new variable, aligned for the widest access.
pub fn add<'c>(module: &Module<'c>, bytes: usize) -> Value<'c> {
    let ty = module.context.bytes(bytes);
    let variable =
        module.add_variable(&format!("{PREFIX}{}", module.variables().len()), ty, 16, SHARED);
    variable.as_global().set_initializer(&ty.into_array_type().get_undef());
    variable.set_linkage(Linkage::Internal);
    variable
}

/// Whether the kernel's source asks for shared memory.
pub fn has_own(module: &Module) -> bool {
    module
        .variables()
        .into_iter()
        .any(|it| it.ty().space() == SHARED && !it.name().starts_with(PREFIX))
}

/// The static shared memory that `entry` uses, with the most padding.
pub fn bytes_of<'c>(module: &Module<'c>, entry: Value<'c>) -> usize {
    let reached = References::new(module).reached_from([entry]).into_iter();
    let variables = reached.filter(|it| it.is_variable() && it.ty().space() == SHARED);
    variables.map(|it| module.size_of(it.value_type()) + it.align().max(16) - 1).sum()
}

/// The rank of a thread in a `block`, computed at the start of `entry`.
///
/// With the letter of an axis, `thread_index` is the back end's intrinsic.
pub fn rank<'c>(
    module: &Module<'c>,
    entry: Value<'c>,
    block: [usize; 3],
    thread_index: &str,
) -> Value<'c> {
    let (builder, word) =
        (Builder::before(entry.first_instruction().skip_allocas()), module.context.int(32));
    let axes = ["x", "y", "z"].into_iter().zip(block).rev().filter(|&(_, size)| size > 1);
    let ranks = axes.map(|(axis, size)| {
        (
            builder.call(module.declare(&format!("{thread_index}{axis}"), word.function(&[])), &[]),
            size,
        )
    });
    let rank = ranks.reduce(|(outer, _), (index, size)| {
        (
            builder.binary(
                Opcode::Add,
                builder.binary(Opcode::Mul, outer, word.constant(size)),
                index,
            ),
            size,
        )
    });
    rank.map_or(word.zero(), |it| it.0)
}
