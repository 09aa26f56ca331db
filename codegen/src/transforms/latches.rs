//! Gives each loop one latch, at which a warp's lanes meet again in each turn.
//!
//! A `continue` is another edge back to the header, and LLVM would make a nest of loops out of those.
//! Lanes that leave the inner one then wait for all others to leave it too.

use crate::analysis::flow::Flow;
use crate::llvm::{AttributeLoc, Block, Builder, Module, Opcode, Value};
use crate::support::failure::Result;
use crate::transforms::edits::mark_harmless;

/// LLVM neither copies nor removes a block with a convergent call, and makes no nest of its loop.
const MARKER: &str = "kernite.keep_loop";

pub fn join(module: &Module) -> Result<()> {
    let headers = module.definitions().into_iter().flat_map(|it| Flow::new(it).all_headers());
    with_markers(module, headers.collect(), || module.run("function(loop-simplify)"))
}

/// Keeps the latches at which several ways meet, while `optimise` runs.
pub fn keep(module: &Module, optimise: impl FnOnce() -> Result<()>) -> Result<()> {
    join(module)?;
    let mut joins = Vec::new();
    for flow in module.definitions().into_iter().map(Flow::new) {
        for header in flow.all_headers() {
            let latches = flow.latches(header).into_iter().flatten();
            joins.extend(latches.filter(|&latch| is_meeting_place(latch, header)));
        }
    }
    with_markers(module, joins, optimise)
}

/// Whether several ways meet at `latch`, and LLVM could part them.
pub fn is_meeting_place<'c>(latch: Block<'c>, header: Block<'c>) -> bool {
    latch != header && latch.predecessors().len() > 1 && !counts(latch, header)
}

/// Whether `latch` tests a counter. It is then safe from LLVM, which a marker would keep from unrolling.
fn counts<'c>(latch: Block<'c>, header: Block<'c>) -> bool {
    let test = latch.terminator().condition().filter(|it| it.opcode() == Opcode::ICmp);
    test.is_some_and(|test| test.operands().any(|it| is_counter(it, header, 4)))
}

/// Whether `value` is what the loop carries, moved by some sums within `depth` instructions.
fn is_counter<'c>(value: Value<'c>, header: Block<'c>, depth: usize) -> bool {
    match value.opcode() {
        Opcode::Phi => value.block() == header,
        Opcode::Add
        | Opcode::Sub
        | Opcode::GetElementPtr
        | Opcode::ZExt
        | Opcode::SExt
        | Opcode::Trunc => {
            depth > 0 && value.operands().any(|it| is_counter(it, header, depth - 1))
        }
        _ => false,
    }
}

fn with_markers<'c>(
    module: &Module<'c>,
    blocks: Vec<Block<'c>>,
    run: impl FnOnce() -> Result<()>,
) -> Result<()> {
    mark(module, MARKER, blocks);
    run()?;
    unmark(module, MARKER);
    Ok(())
}

/// Has LLVM keep each of the `blocks` whole, by a call to a function of this `name`.
pub fn mark<'c>(module: &Module<'c>, name: &str, blocks: Vec<Block<'c>>) {
    let marker = module.declare(name, module.context.void().function(&[]));
    mark_harmless(marker);
    marker.add_attributes(AttributeLoc::Function, &["convergent"]);
    for block in blocks {
        Builder::before(block.terminator()).call(marker, &[]);
    }
}

pub fn unmark(module: &Module, name: &str) {
    module.calls_to(name).into_iter().chain(module.function(name)).for_each(Value::erase);
}
