//! Brings a proved entry function from a copy of the module into the module itself.
//!
//! The entry functions share all variables and all other functions, by name.

use crate::kernel;
use crate::llvm::{BasicValue, Linkage, Module};
use crate::support::failure::Result;

/// Runs before the copy is made.
pub fn name_variables(module: &Module) {
    for (index, variable) in module.variables().into_iter().enumerate() {
        if variable.name().is_empty() {
            variable.set_name(&format!("kernite.data.{index}"));
        }
        variable.set_linkage(Linkage::External);
    }
}

pub fn link_entry<'c>(module: &Module<'c>, copy: Module<'c>, name: &str) -> Result<()> {
    let entry = kernel::entry(&copy);
    entry.set_name(name);
    copy.variables().into_iter().for_each(|variable| variable.remove_initializer());
    for function in copy.definitions().into_iter().filter(|&it| it != entry) {
        let (name, declaration) = (function.name(), copy.add_function("", function.value_type()));
        function.replace(declaration);
        declaration.set_name(&name);
    }

    let mut internal = module.definitions();
    internal.retain(|function| function.is_internal());
    internal.iter().for_each(|function| function.set_linkage(Linkage::External));
    module.link(copy)?;
    internal.iter().for_each(|function| function.set_linkage(Linkage::Internal));
    Ok(())
}
