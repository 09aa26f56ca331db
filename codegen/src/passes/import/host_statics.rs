//! Takes the values out of mutable statics, so that `validate` sees each use that remains.
//!
//! Otherwise one would be compiled in with its initial value.

use crate::llvm::{Linkage, Module, Value};

const MUTABLE_SECTION: &str = "kernite.mutable";

/// Does so for all but those that are `spared`.
pub fn isolate<'c>(module: &Module<'c>, spared: impl Fn(Value<'c>) -> bool) {
    for variable in module.variables() {
        if variable.is_mutable() && !variable.is_declaration() && !spared(variable) {
            variable.remove_initializer();
            variable.set_linkage(Linkage::External);
            variable.as_global().set_section(Some(MUTABLE_SECTION));
        }
    }
}

/// Whether `symbol` was a mutable static.
pub fn is_isolated(symbol: Value) -> bool {
    symbol.as_global().get_section().is_some_and(|it| it.to_bytes() == MUTABLE_SECTION.as_bytes())
}
