//! Cuts a crate's module down to what its kernels reach, and links in the bodies that it lacks.

use std::collections::{HashMap, HashSet};

use kernite_abi::FingerprintBytes;

use super::discover;
use super::libraries::Libraries;
use crate::failure::Result;
use crate::kernel::Kernel;
use crate::llvm::{Linkage, Module, Value};
use crate::passes::host_caches::{self, Uses};
use crate::passes::indirect_calls::Demand;
use crate::passes::references::References;
use crate::passes::{host_residue, host_statics, maths, panics};

/// For some symbols that no library gave, why not.
pub type Absences = HashMap<String, String>;

/// Adds to `declarations` those of each library that it links from.
pub fn complete(
    module: &Module,
    kernels: &[Kernel],
    libraries: &mut Libraries,
    declarations: &mut Vec<(String, FingerprintBytes)>,
) -> Result<Absences> {
    let roots = roots(kernels);
    let mut uses = Uses::of_crate(module);
    export(module, &roots);
    module.run("globaldce")?;

    let (mut absences, mut hopeless) = (Absences::new(), HashSet::new());
    loop {
        host_residue::remove(module)?;
        let mut wanted = &missing(module, &roots) - &hopeless;
        if wanted.is_empty() {
            host_caches::fill(module, &uses)?;
            host_statics::isolate(module, |_| false);
            module.run("globaldce")?;
            return Ok(absences);
        }
        libraries.search(&mut wanted, &mut absences, &mut |bitcode, wanted| {
            let library = module.context.open_bitcode(bitcode)?;
            let found = export(&library, wanted);
            if !found.is_empty() {
                declarations.extend(discover::declarations(&library));
                uses.libraries.push(bitcode.to_vec());
                module.link(library)?;
                let linked = module.symbols().into_iter().filter(|it| found.contains(&it.name()));
                linked.for_each(|symbol| symbol.set_linkage(Linkage::LinkOnceODR));
            }
            wanted.retain(|symbol| !found.contains(symbol));
            Ok(())
        })?;
        hopeless.extend(wanted);
    }
}

/// The symbols from which all that `kernels` need is reached.
pub fn roots(kernels: &[Kernel]) -> HashSet<String> {
    kernels.iter().flat_map(|kernel| [kernel.entry.clone(), kernel.fault.clone()]).collect()
}

/// Leaves only `names` to be linked or kept for their own sake. Returns those that are defined.
pub fn export(module: &Module, names: &HashSet<String>) -> HashSet<String> {
    let mut found = HashSet::new();
    for symbol in module.symbols().into_iter().filter(|symbol| !symbol.is_declaration()) {
        let name = symbol.name();
        if name.starts_with("llvm.") {
            symbol.erase();
        } else if names.contains(&name) {
            symbol.set_linkage(Linkage::External);
            found.insert(name);
        } else if !symbol.is_internal() {
            // A static keeps one address, however many libraries name it.
            symbol.set_linkage(if symbol.is_variable() {
                Linkage::LinkOnceODR
            } else {
                Linkage::Internal
            });
        }
    }
    found
}

/// The declarations that `roots` can reach.
///
/// A function whose address is taken counts only if some indirect call could name it. Most such
/// functions format the values of a panic, and finding their bodies can take a build.
fn missing(module: &Module, roots: &HashSet<String>) -> HashSet<String> {
    let references = References::new(module);
    let mut pending: Vec<_> = roots.iter().filter_map(|root| module.function(root)).collect();
    let mut reached: HashSet<_> = pending.iter().copied().collect();
    let (mut named, mut demands) = (HashSet::new(), HashSet::new());
    while !pending.is_empty() {
        while let Some(symbol) = pending.pop() {
            if symbol.is_function() {
                demands.extend(
                    symbol
                        .calls()
                        .into_iter()
                        .filter(|call| call.is_indirect_call())
                        .map(Demand::of),
                );
            }
            for reference in references.from(symbol) {
                if reference.to.is_function() && !reference.is_call() {
                    named.insert(reference.to);
                } else if reached.insert(reference.to) {
                    pending.push(reference.to);
                }
            }
        }
        let callable =
            named.iter().filter(|&&it| demands.iter().any(|&demand| demand.is_met_by(it)));
        pending.extend(callable.filter(|&&function| reached.insert(function)));
    }
    reached.into_iter().filter(|&symbol| lacks_definition(symbol)).map(Value::name).collect()
}

fn lacks_definition(symbol: Value) -> bool {
    let name = symbol.name();
    symbol.is_declaration()
        && !["llvm.", "kernite."].iter().any(|prefix| name.starts_with(prefix))
        && !host_statics::is_isolated(symbol)
        // Only the host's linker needs the static that `println!` names.
        && !name.contains("__KERNITE_ANCHOR")
        && !(symbol.is_function()
            && (panics::is_panic(symbol) || maths::builtin_for(symbol).is_some()))
}
