//! Gives declarations their bodies from a library.

use crate::llvm::{Linkage, Module, Value};
use crate::support::failure::Result;

/// Gives the declarations in `module` their bodies from `library`, if it has them.
pub fn define_from<'c>(module: &Module<'c>, library: Module<'c>) -> Result<()> {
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
    let defined = wanted.iter().filter_map(|name| module.function(name));
    defined.for_each(|it| it.set_linkage(Linkage::Internal));
    Ok(())
}

/// As [`define_from`], for a library in LLVM's text form whose functions are inlined, but for `noinline` ones.
pub fn inline_from(module: &Module, text: &str) -> Result<()> {
    let library = module.context.parse_text(text)?;
    let inlined = library.definitions().into_iter().filter(|it| !it.has_attribute("noinline"));
    inlined.for_each(Value::force_inline);
    define_from(module, library)
}
