//! Fits a kernel to one target, and keeps its back end from the mistakes that it is known to make.

mod address_spaces;
mod branchy_loops;
pub mod checked_loops;
mod divisors;
mod entry_point;
mod generic_pointers;
mod local_atomics;
pub mod merge_checks;
mod native;
mod products;
mod rotation;
mod scopes;
pub mod selects;
mod shared_arrays;
mod stack;
mod wrapped_indices;

use kernite_abi::proof::SYMBOL_SUFFIXES;

use crate::Proof;
use crate::analysis::findings;
use crate::kernel::Lowered;
use crate::llvm::{Machine, Module};
use crate::support::failure::Result;
use crate::support::folders::Tools;
use crate::target::{Built, Facts, Target};
use crate::transforms::libraries::inline_from;
use crate::transforms::{block_memory, fault_exits, latches, pointer_chains};

pub fn run(
    owner: Module,
    lowered: &Lowered,
    proof: Proof,
    target: Target,
    tools: &Tools,
) -> Result<Built> {
    let (module, kernel, isa, machine) =
        (&owner, &lowered.interface, target.isa, target.machine()?);
    let Facts { intrinsics, operations, .. } = isa.facts();
    let reasons = findings::Reasons::new(module, kernel);
    passes! { module, format!("{}.emit.{target}", kernel.symbol);
        native::check_assembly(module, &lowered.sites, target)?;
        machine.adopt(module);
        address_spaces::place_variables(module, kernel);
        entry_point::add(module, kernel, isa)?;
        inline_from(module, intrinsics)?;
        native::define(module, operations, target)?;
        scopes::name(module, isa.facts());
        isa.legalise(module, target.processor);
        module.verify()?;

        module.run_for(&machine, "always-inline")?;
        entry_point::pass_reciprocals(module);
        local_atomics::make_plain(module, isa.facts().local_test)?;
        generic_pointers::protect(module);
        // Knowing each pointer's space first settles the branches that ask for it.
        module.run_for(&machine, "always-inline,function(infer-address-spaces)")?;
        branchy_loops::keep_rolled(module);
        run_llvm(module, &machine)?;
        let arrays = shared_arrays::Plan::new(module, kernel, target);
        let findings = findings::find(module, kernel, &reasons, &arrays.shared_bytes());
        arrays.apply(module)?;
        divisors::invert(module);
        selects::make(module, &machine)?;
        rotation::end_with_test(module)?;
        checked_loops::unroll(module, &machine)?;
        merge_checks::merge(module, Some(&machine))?;
        isa.finish(module, kernel, &machine)?;
        fault_exits::unify(module, &machine)?;

        // These hide patterns from the back end, and any optimisation would undo that.
        products::round_once(module)?;
        generic_pointers::finish(module)?;
        wrapped_indices::hide(module);
        isa.hide_miscompiles(module);
    }
    module.verify()?;

    let (stack, ir) = (stack::Stack::measure(module, kernel), module.to_string());
    let entries = [""]
        .into_iter()
        .chain(SYMBOL_SUFFIXES)
        .filter_map(|it| module.function(&format!("{}{it}", kernel.symbol)));
    let thread_shared_bytes = entries.map(block_memory::thread_bytes).collect();
    stack.check_variables(target)?;
    let code = isa.emit(owner, &machine, tools);
    stack.check(code.as_ref().ok().map(|code| isa.usage(code).stack_bytes), target)?;
    let code = isa.stamp(code.map_err(|it| native::blame_assembly(it, target))?, target, kernel)?;
    let [stack_bytes, recursion_bytes] = stack.reserved();
    Ok(Built { code, ir, stack_bytes, recursion_bytes, thread_shared_bytes, proof, findings })
}

fn run_llvm(module: &Module, machine: &Machine) -> Result<()> {
    latches::keep(module, || {
        pointer_chains::hide(module, || module.run_for(machine, "default<O3>"))
    })
}
