//! Takes one kernel out of the crate's module, with all that it reaches.
//!
//! Leaves its two roots under fixed names, and every other definition internal.

use crate::kernel::{ENTRY, FAULT, Kernel};
use crate::llvm::{AttributeLoc, BasicValue, Linkage, Module};
use crate::support::failure::Result;

pub fn kernel<'c>(program: Module<'c>, kernel: &Kernel) -> Result<Module<'c>> {
    for symbol in program.symbols().into_iter().filter(|symbol| !symbol.is_declaration()) {
        symbol.set_linkage(Linkage::Internal);
    }
    for (symbol, name) in [(&kernel.entry, ENTRY), (&kernel.fault, FAULT)] {
        let root = program.function(symbol).expect("gathering keeps the roots");
        root.set_linkage(Linkage::External);
        root.set_name(name);
    }
    let module = program.empty_like();
    module.link(program)?;

    // One copy of its body serves all sites, and each call keeps its own site's number.
    let fault = crate::kernel::fault(&module);
    fault.remove_attributes(AttributeLoc::Function, &["inlinehint", "alwaysinline"]);
    fault.add_attributes(AttributeLoc::Function, &["noinline", "cold"]);
    Ok(module)
}
