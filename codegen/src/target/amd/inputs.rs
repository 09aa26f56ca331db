//! Tells the back end which of the hardware's inputs each function can do without.
//!
//! LLVM's attributor finds that, but also rewrites code, and can take what a recursive call returns
//! for the caller's own argument. No release has a fix yet. So it is turned off, and runs
//! here on a copy.

use crate::llvm::{AttributeLoc, Machine, Module};
use crate::support::failure::Result;

pub fn infer(module: &Module, machine: &Machine) -> Result<()> {
    let copy = module.context.parse_bitcode(&module.to_bitcode())?;
    copy.run_for(machine, "amdgpu-attributor")?;
    for function in module.definitions() {
        if let Some(described) = copy.function(&function.name()) {
            function.copy_attributes(described, AttributeLoc::Function);
        }
    }
    Ok(())
}
