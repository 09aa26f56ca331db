//! Tells the back end which of the hardware's inputs each function can do without.
//!
//! LLVM's attributor finds that, but also rewrites code, and can take what a recursive call returns
//! for the caller's own argument. No release has a fix yet. So `pipeline` turns it off, and it runs
//! here on a copy.

use crate::failure::Result;
use crate::llvm::{Machine, Module, Place};

pub fn infer(module: &Module, machine: &Machine) -> Result<()> {
    let copy = module.context.parse_bitcode(&module.to_bitcode())?;
    copy.optimise("amdgpu-attributor", Some(machine), None)?;
    for function in module.definitions() {
        if let Some(described) = copy.function(&function.name()) {
            function.copy_attributes(Place::Function, described, Place::Function);
        }
    }
    Ok(())
}
