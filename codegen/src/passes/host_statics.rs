//! Takes the values out of mutable statics, so that `validate` sees each use that remains.
//!
//! Otherwise one would be compiled in with its initial value. The caches of the CPU's features are
//! the exception: they become constants that report none.

use crate::llvm::{Linkage, Module, Value};
use crate::names;

const MUTABLE_SECTION: &str = "kernite.mutable";

pub fn isolate(module: &Module) {
    for variable in module.variables() {
        if !variable.is_mutable() || is_isolated(variable) {
            continue;
        }
        if let Some(bytes) = without_features(module, variable) {
            let value = module.context.byte_string(&bytes);
            let constant = module.add_variable("features", value.ty(), variable.align(), 0);
            constant.set_initializer(Some(value));
            constant.set_immutable();
            constant.set_linkage(Linkage::Internal);
            variable.replace(constant);
        } else if !variable.is_declaration() {
            variable.set_initializer(None);
            variable.set_linkage(Linkage::External);
            variable.set_section(MUTABLE_SECTION);
        }
    }
}

/// Whether `symbol` was a mutable static.
pub fn is_isolated(symbol: Value) -> bool {
    symbol.is_in_section(MUTABLE_SECTION)
}

/// If `variable` caches the CPU's features, its value once it has found none.
fn without_features(module: &Module, variable: Value) -> Option<Vec<u8>> {
    let path = names::path(&variable.name());
    if path.ends_with("std_detect::detect::cache::CACHE") {
        // The top bit of each word says that it has been filled in.
        let words = module.size_of(variable.value_type()) / size_of::<usize>();
        return Some((1_usize << (usize::BITS - 1)).to_ne_bytes().repeat(words));
    }
    // The `cpufeatures` crate expands to a module with this static and this function.
    let probe = format!("{}::init_get", path.strip_suffix("::STORAGE")?);
    let is_unfilled = variable.initializer()?.as_bytes()? == [u8::MAX];
    let mut functions = module.functions().into_iter();
    (is_unfilled && functions.any(|it| names::path(&it.name()).starts_with(&probe)))
        .then(|| vec![0])
}
