//! Cuts up the integers that overlap in a variable with no varying index, which keep it out of registers.
//!
//! rustc moves a small struct as one integer, and an `Option` of it as another at a different offset.

use std::collections::BTreeSet;

use super::accesses::{Access, Variable};
use crate::analysis::comparisons::Sign::Unsigned;
use crate::llvm::{Builder, Opcode};

pub fn cut(variable: &Variable) -> bool {
    let ranges = variable.accesses.iter().filter_map(Access::fixed);
    let edges = BTreeSet::from_iter(ranges.flat_map(|it| [it.start, it.end]));
    variable.accesses.iter().filter_map(|it| cut_at(&edges, it, variable)).count() > 0
}

fn cut_at<'c>(
    edges: &BTreeSet<usize>,
    access: &Access<'c>,
    variable: &Variable<'_, 'c>,
) -> Option<()> {
    let (own, range, context) = (access.instruction, access.fixed()?, variable.module.context);
    let stored = (own.opcode() == Opcode::Store).then(|| own.operand(0));
    let (ty, edges) =
        (stored.unwrap_or(own).ty(), Vec::from_iter(edges.range(range.start..=range.end)));
    (ty == context.int(8 * range.len().max(1)) && edges.len() > 2).then_some(())?;

    let (builder, mut loaded) = (Builder::before(own), ty.zero());
    for &[&start, &end] in edges.array_windows() {
        let address = builder.past(variable.alloca, start);
        let (part, shift) =
            (context.int(8 * (end - start)), ty.constant(8 * (start - range.start)));
        if let Some(value) = stored {
            builder.store(
                builder.resize(builder.binary(Opcode::LShr, value, shift), part, Unsigned),
                address,
                1,
            );
        } else {
            let wide = builder.resize(builder.load(part, address, 1), ty, Unsigned);
            loaded = builder.binary(Opcode::Or, loaded, builder.binary(Opcode::Shl, wide, shift));
        }
    }
    if stored.is_some() {
        own.erase()
    } else {
        own.replace(loaded)
    }
    Some(())
}
