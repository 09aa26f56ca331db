//! Cuts a crate down to what its kernels reach, links in the bodies that it lacks, and removes what
//! belongs to the host.

mod arm;
mod arm_assembly;
mod debug_checks;
pub mod gather;
pub mod host_assembly;
mod host_caches;
pub mod host_features;
pub mod host_residue;
pub mod host_statics;
pub mod known_functions;
mod panic_bodies;
pub mod parts;
pub mod vtables;

use self::gather::{Gathered, Search};
use crate::analysis::declarations;
use crate::kernel::Kernel;
use crate::llvm::Module;
use crate::support::failure::Result;

pub fn run(module: &Module, kernels: &[Kernel], search: &Search) -> Result<Gathered> {
    let (roots, uses) = (gather::roots(kernels), host_caches::Uses::of_crate(module));
    let mut gathered = Gathered::default();
    gathered.declarations = declarations::read(module);
    passes! { module, "crate.import";
        _ = gather::export(module, &roots);
        module.run("globaldce")?;
        remove_host_code(module)?;
        while gathered.link_missing(module, &roots, search)? {
            remove_host_code(module)?;
        };
        gathered.has_caches = host_caches::fill(module, &uses, &gathered.libraries)?;
        host_statics::isolate(module, |_| false);
        module.run("globaldce")?;
        arm::make_like_x86(module)?;
    }
    Ok(gathered)
}

/// Cleans whatever has been added to `module` since the last call.
pub fn remove_host_code(module: &Module) -> Result<()> {
    host_residue::remove_assembly_and_aliases(module);
    host_statics::isolate(module, |variable| host_caches::may_be_cache(module, variable));
    host_residue::remove_bodies(module);
    module.run("globaldce,function(lower-invoke,unreachableblockelim,lower-expect)")?;
    host_residue::clean_new_functions(module);
    module.run("globaldce")?;
    vtables::note_table_entries(module);
    Ok(())
}
