//! Gives the maths functions their bodies, which leaves calls to the hardware's approximations.

use crate::analysis::maths::PREFIX;
use crate::llvm::{Module, Value};
use crate::passes::import;
use crate::passes::lower::anonymise;
use crate::support::failure::Result;
use crate::transforms::edits::mark_pure;
use crate::transforms::libraries::define_from;

const BUILTINS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/builtins.bc"));

pub fn link(module: &Module) -> Result<()> {
    let is_builtin =
        |function: &Value| function.is_declaration() && function.name().starts_with(PREFIX);
    if module.functions().iter().any(is_builtin) {
        define_from(module, module.context.open_bitcode(BUILTINS)?)?;
        import::remove_host_code(module)?;
        anonymise::strip(module)?;
        module.functions().into_iter().filter(is_builtin).for_each(mark_pure);
    }
    Ok(())
}
