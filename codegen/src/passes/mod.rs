//! The rewrites that are the same for every vendor. `pipeline` gives their order.

pub mod address_spaces;
pub mod anonymise;
pub mod atomics;
pub mod barriers;
pub mod buffers;
pub mod callers;
pub mod canonical;
pub mod cells;
pub mod checks;
pub mod constants;
mod debug_checks;
mod edits;
pub mod extract;
pub mod fault_exits;
pub mod floats;
pub mod flow;
pub mod generic_pointers;
pub mod growth;
pub mod host_caches;
mod host_equivalents;
mod host_features;
pub mod host_intrinsics;
pub mod host_residue;
pub mod host_statics;
pub mod indices;
pub mod indirect_calls;
pub mod known_functions;
pub mod launch_context;
pub mod layout;
pub mod line_tables;
pub mod local_atomics;
pub mod maths;
pub mod merge_checks;
pub mod native;
pub mod panics;
pub mod products;
pub mod proof;
pub mod read_ahead;
pub mod recursion;
pub mod shared_memory;
pub mod sorts;
pub mod specialise;
pub mod stack;
pub mod unroll_hints;
pub mod validate;
pub mod wrapped_indices;

mod origins;
mod panic_messages;
pub mod references;
mod signature;

#[cfg(test)]
pub mod tests;

use crate::failure::Result;
use crate::llvm::{AttributeLoc, Linkage, Module, Value};

/// Tells LLVM that a function computes its result from its arguments alone.
fn mark_pure(function: Value) {
    function.add_attributes(
        AttributeLoc::Function,
        &["memory", "nounwind", "willreturn", "speculatable"],
    );
}

/// Gives the declarations in `module` their bodies from `library`, if it has them.
fn define_from<'c>(module: &Module<'c>, library: Module<'c>) -> Result<()> {
    let mut wanted = Vec::new();
    for symbol in library.symbols().into_iter().filter(|symbol| !symbol.is_declaration()) {
        let name = symbol.name();
        if module.function(&name).is_some_and(Value::is_declaration) {
            symbol.set_linkage(Linkage::External);
            wanted.push(name);
        } else {
            symbol.set_linkage(Linkage::Internal);
        }
    }
    module.link(library)?;
    wanted
        .iter()
        .filter_map(|name| module.function(name))
        .for_each(|it| it.set_linkage(Linkage::Internal));
    Ok(())
}

/// As [`define_from`], for a library in LLVM's text form whose functions are all inlined.
pub fn inline_from(module: &Module, text: &str) -> Result<()> {
    let library = module.context.parse_text(text)?;
    library.definitions().into_iter().for_each(Value::force_inline);
    define_from(module, library)
}
