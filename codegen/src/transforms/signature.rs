//! Adding parameters to a function.

use crate::llvm::{AttributeLoc, BasicValue, Linkage, Module, Type, Value};

/// Moves the name and body of `old` to a function with `extra` parameters, which is returned.
///
/// `old` keeps its calls, for the caller to replace before it erases `old`.
pub fn extend<'c>(module: &Module<'c>, old: Value<'c>, extra: &[Type<'c>]) -> Value<'c> {
    let (name, signature) = (old.name(), old.value_type());
    old.set_name("");
    let parameters = [&signature.parameters(), extra].concat();
    let new = module.add_function(&name, signature.result().function(&parameters));
    new.set_linkage(if old.is_internal() { Linkage::Internal } else { Linkage::External });
    for block in old.blocks() {
        block.remove_from_function().expect("it is in one");
        new.as_function().append_existing_basic_block(*block);
    }
    old.as_function().get_subprogram().inspect(|&it| new.as_function().set_subprogram(it));
    for place in [AttributeLoc::Function, AttributeLoc::Return] {
        new.copy_attributes(old, place);
    }
    // It would not cover what the new parameters point to.
    new.remove_attributes(AttributeLoc::Function, &["memory"]);
    for (index, parameter) in old.parameters().into_iter().enumerate() {
        new.copy_attributes(old, AttributeLoc::Param(index as u32));
        parameter.replace_uses(new.parameters()[index]);
    }
    new
}
