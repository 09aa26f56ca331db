//! Gives the loops of Rust's iterators the form of C's, which LLVM can count and unroll.

pub mod best_keys;
pub mod constant_iterators;
pub mod flags;
pub mod folds;
mod inclusive_ranges;
mod needless_copies;
mod strides;

use crate::analysis::flow::Flow;
use crate::llvm::{Block, Module, Value};
use crate::support::failure::Result;

pub fn simplify(module: &Module) -> Result<()> {
    strides::compare_with_end(module);
    inclusive_ranges::prepare_rotation(module);
    // With that option a header is not copied while it has a call to inline.
    module.run(
        "function(loop(loop-rotate<prepare-for-lto>),instcombine<no-verify-fixpoint>,simplifycfg)",
    )?;
    inclusive_ranges::step_always(module);
    // Short loops go first, so that the size of the others and their arrays are what will be left.
    module.run(
        "function(instcombine<no-verify-fixpoint>,loop-unroll<O2;no-partial;no-runtime;no-peeling>,\
         sroa,instcombine<no-verify-fixpoint>,simplifycfg)",
    )?;
    needless_copies::limit(module);
    Ok(())
}

/// A loop with one way in, and one way back.
#[derive(Clone, Copy)]
struct Loop<'c> {
    entry: Block<'c>,
    header: Block<'c>,
    latch: Block<'c>,
}

impl<'c> Loop<'c> {
    fn all_in(flow: &Flow<'c>) -> Vec<Self> {
        let with_header = |&header: &Block<'c>| {
            // Each edge counts, as a `switch` can have two to one block.
            let [a, b] = header.as_value().users()[..] else { return None };
            let [a, b] = [a, b].map(Value::block);
            let [entry, latch] = if flow.is_forward([a, header]) { [a, b] } else { [b, a] };
            (flow.reaches(latch) && !flow.is_forward([latch, header])).then_some(Self {
                entry,
                header,
                latch,
            })
        };
        flow.order.iter().filter_map(with_header).collect()
    }

    fn phis(self) -> impl Iterator<Item = Value<'c>> {
        self.header.phis().into_iter()
    }
}
