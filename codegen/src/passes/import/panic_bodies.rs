//! Drops the body of a panic, which would reach most of `std`.

use crate::analysis::panics::PANIC_ATTRIBUTE;
use crate::llvm::{AttributeLoc, BasicValue, Module, Value};

/// Leaves a declaration of the panic `function`.
pub fn remove<'c>(module: &Module<'c>, function: Value<'c>) {
    let name = function.name();
    let declaration = module.add_function("", function.value_type());
    function.replace(declaration);
    declaration.set_name(&name);
    // Merged calls would not have one location.
    declaration.add_attributes(AttributeLoc::Function, &["noreturn", "cold", "nomerge"]);
    declaration.set_text_attribute(PANIC_ATTRIBUTE, "");
}
