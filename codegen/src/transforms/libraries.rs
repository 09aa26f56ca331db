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
///
/// A definition that names `AXIS` stands for one along each, whose `NUMBER` counts from 0.
pub fn inline_from(module: &Module, text: &str) -> Result<()> {
    let copies = text.split_inclusive("\n\n").flat_map(|part| {
        let axes = ["x", "y", "z"].into_iter().take(if part.contains("AXIS") { 3 } else { 1 });
        axes.zip(["0", "1", "2"]).map(|(axis, n)| part.replace("AXIS", axis).replace("NUMBER", n))
    });
    let library = module.context.parse_text(&copies.collect::<String>())?;
    let inlined = library.definitions().into_iter().filter(|it| !it.has_attribute("noinline"));
    inlined.for_each(Value::force_inline);
    define_from(module, library)
}
