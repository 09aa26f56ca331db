//! Moves each variable to global, shared or constant memory.
//!
//! Code keeps using generic pointers to them, which LLVM then narrows where it can.

use kernite_abi::CONSTANT_SYMBOL_PREFIX;

use crate::analysis::origins::{CONSTANT, GLOBAL, SHARED};
use crate::kernel::Interface;
use crate::llvm::{BasicValue, GlobalVisibility, Linkage, Module};
use crate::passes::lower::shared_memory;

pub fn place_variables(module: &Module, kernel: &Interface) {
    for (index, old) in module.variables().into_iter().enumerate() {
        let (name, ty) = (old.name(), old.value_type());
        // The tables that LLVM makes itself state no alignment.
        let align =
            module.layout(|it| it.get_preferred_alignment_of_global(&old.as_global())) as usize;
        if name.starts_with(CONSTANT_SYMBOL_PREFIX) {
            continue;
        }
        old.set_name("");
        let new;
        if name == shared_memory::DYNAMIC {
            new = module.add_variable(&name, ty, align, SHARED);
        } else if name.starts_with(shared_memory::STATIC_PREFIX) {
            new = module.add_variable(&name, ty, align, SHARED);
            new.as_global().set_initializer(&ty.into_array_type().get_undef());
            new.set_linkage(Linkage::Internal);
        } else {
            new = module.add_variable(&format!("kernite_data_{index}"), ty, align, GLOBAL);
            old.initializer().inspect(|value| new.as_global().set_initializer(value));
            new.as_global().set_constant(true);
            new.set_linkage(Linkage::Internal);
        }
        old.replace(new.to_generic_pointer());
    }

    // The host looks each of these up, even if no use is left.
    for (index, layout) in kernel.constants.iter().enumerate() {
        let (name, ty) =
            (format!("{CONSTANT_SYMBOL_PREFIX}{index}"), module.context.bytes(layout.size));
        let new = module.add_variable("", ty, layout.align, CONSTANT);
        new.as_global().set_initializer(&ty.zero());
        new.as_global().set_externally_initialized(true);
        new.as_global().set_visibility(GlobalVisibility::Protected);
        if let Some(old) = module.variable(&name) {
            old.replace(new.to_generic_pointer());
        }
        new.set_name(&name);
    }
}
