//! The dynamic shared memory that passes add to a kernel which has none of its own.
//!
//! Each launch gives so many bytes for each thread, so it serves any size of block.

use kernite_abi::DYNAMIC_SHARED_ALIGN;

use crate::analysis::origins::SHARED;
use crate::llvm::{AttributeLoc, Builder, Module, Opcode, Value};

const VARIABLE: &str = "kernite_added_shared";

/// The attribute in which an entry point counts its bytes for each thread.
const BYTES: &str = "kernite-thread-shared-bytes";

/// A thread's place in its block, computed at the start of an entry point.
pub struct Thread<'c> {
    entry: Value<'c>,
    pub rank: Value<'c>,
    /// The threads of the block.
    pub count: Value<'c>,
    /// At the first place where both can be used.
    pub builder: Builder<'c>,
}

impl<'c> Thread<'c> {
    /// With the letter of an axis, the `intrinsics` give a thread's index and the block's size.
    pub fn new(
        module: &Module<'c>,
        entry: Value<'c>,
        block: Option<[usize; 3]>,
        intrinsics: [&str; 2],
    ) -> Self {
        let (builder, word) =
            (Builder::before(entry.first_instruction().skip_allocas()), module.context.int(32));
        let read = |name, axis| {
            builder.call(module.declare(&format!("{name}{axis}"), word.function(&[])), &[])
        };
        let (mut rank, mut count) = (word.zero(), word.constant(1));
        for (place, axis) in ["x", "y", "z"].into_iter().enumerate() {
            let size =
                block.map_or_else(|| read(intrinsics[1], axis), |it| word.constant(it[place]));
            if size.as_int() != Some(1) {
                rank = builder.binary(
                    Opcode::Add,
                    builder.binary(Opcode::Mul, read(intrinsics[0], axis), count),
                    rank,
                );
                count = builder.binary(Opcode::Mul, count, size);
            }
        }
        Self { entry, rank, count, builder }
    }

    /// The start of a new part with so many `bytes` for each thread, aligned for the widest access.
    pub fn reserve(&self, module: &Module<'c>, bytes: usize) -> Value<'c> {
        let (context, earlier) = (module.context, thread_bytes(self.entry));
        let add = || module.add_variable(VARIABLE, context.bytes(0), DYNAMIC_SHARED_ALIGN, SHARED);
        let total = context
            .create_string_attribute(BYTES, &(earlier + bytes.next_multiple_of(16)).to_string());
        self.entry.as_function().add_attribute(AttributeLoc::Function, total);
        self.builder.offset(
            context.bytes(earlier),
            module.variable(VARIABLE).unwrap_or_else(add),
            self.count,
        )
    }
}

/// What a launch of `entry` must give each thread.
pub fn thread_bytes(entry: Value) -> usize {
    let attribute = entry.as_function().get_string_attribute(AttributeLoc::Function, BYTES);
    attribute
        .map_or(0, |it| it.get_string_value().to_string_lossy().parse().expect("it is a number"))
}

/// The most shared memory that the kernel's source declares, or `None` if it asks the launch for some.
pub fn own_bytes(module: &Module) -> Option<usize> {
    let own = module
        .variables()
        .into_iter()
        .filter(|it| it.ty().space() == SHARED && it.name() != VARIABLE);
    own.map(|it| {
        (!it.is_declaration())
            .then(|| module.size_of(it.value_type()) + it.align().max(DYNAMIC_SHARED_ALIGN))
    })
    .sum()
}
