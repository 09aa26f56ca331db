//! Gives each loop one latch, at which a warp's lanes meet again in each turn.
//!
//! A `continue` is another edge back to the header, and LLVM would make a nest of loops out of those.
//! Lanes that leave the inner one then wait for all others to leave it too.

use crate::analysis::flow::Flow;
use crate::llvm::{AttributeLoc, Builder, Module, Value};
use crate::support::failure::Result;

/// LLVM joins the edges instead, if the loop has a convergent call.
const MARKER: &str = "kernite.keep_loop";

pub fn join(module: &Module) -> Result<()> {
    let marker = module.declare(MARKER, module.context.void().function(&[]));
    marker.add_attributes(AttributeLoc::Function, &["convergent"]);
    for function in module.definitions() {
        let flow = Flow::new(function);
        for &header in flow.order.iter().filter(|&&it| flow.headers(it).first() == Some(&it)) {
            Builder::before(header.terminator()).call(marker, &[]);
        }
    }
    module.run("function(loop-simplify)")?;
    marker.call_sites().into_iter().chain([marker]).for_each(Value::erase);
    Ok(())
}
