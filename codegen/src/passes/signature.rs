//! Adding parameters to a function.

use crate::llvm::{Linkage, Module, Place, Type, Value};

/// Moves the name and body of `old` to a function with `extra` parameters, which is returned.
///
/// `old` keeps its calls, for the caller to replace.
pub fn extend<'c>(module: &Module<'c>, old: Value<'c>, extra: &[Type<'c>]) -> Value<'c> {
    let (name, signature) = (old.name(), old.value_type());
    old.set_name("");
    let parameters = [&signature.parameters(), extra].concat();
    let new = module.add_function(&name, signature.result().function(&parameters));
    new.set_linkage(if old.is_internal() { Linkage::Internal } else { Linkage::External });
    new.take_body(old);
    for place in [Place::Function, Place::Result] {
        new.copy_attributes(place, old, place);
    }
    // It would not cover what the new parameters point to.
    new.remove_attributes(Place::Function, &["memory"]);
    for (index, parameter) in old.parameters().into_iter().enumerate() {
        new.copy_attributes(Place::Parameter(index), old, Place::Parameter(index));
        parameter.replace_uses(new.parameter(index));
    }
    new
}
