//! Makes a kernel fast, with no back end in sight.
//!
//! Rust's iterators need jump threading, which LLVM turns off when it knows the target is a GPU.

mod builtins;
pub mod equal_arrays;
pub mod fixed_phis;
mod layout;
pub mod local_arrays;
pub mod loops;
mod packed_phis;
pub mod pointer_words;
pub mod proof;
pub mod read_ahead;
pub mod specialise;
pub mod thread_checks;
pub mod three_way;

use super::lower::floats;
use crate::kernel::Interface;
use crate::llvm::Module;
use crate::support::failure::Result;
use crate::target::Target;
use crate::transforms::{latches, pointer_chains};

/// A call costs a GPU far more than it costs the host, so nearly all are inlined.
const INLINE_THRESHOLD: i32 = 4000;

pub fn for_all_targets(module: &Module, kernel: &Interface) -> Result<()> {
    passes! { module, format!("{}.optimise", kernel.symbol);
        equal_arrays::compare_words(module);
        builtins::link(module)?;
        pointer_words::restore(module);
        fixed_phis::replace_options(module);
        three_way::branch(module)?;
        latches::join(module)?;
        local_arrays::split_off_fields(module)?;
        loops::flags::keep_turns_whole(module);
        loops::simplify(module)?;
        // A short `sum()` has been written out.
        floats::choose_products(module);
        run_llvm(module)?;
        if loops::constant_iterators::unroll(module)? {
            run_llvm(module)?;
        };
        loops::flags::release_turns(module);
        loops::best_keys::carry(module)?;
        fixed_phis::replace_addresses(module);
        local_arrays::shrink(module)?;
        packed_phis::split(module)?;
        loops::folds::compare_by_order(module);
        layout::freeze(module);
    }
    Ok(())
}

pub fn for_target(module: &Module, kernel: &Interface, target: Target) -> Result<proof::Outcome> {
    passes! { module, format!("{}.optimise.{target}", kernel.symbol);
        specialise_to(module, target)?;
        fixed_phis::replace_conditions(module);
        thread_checks::remove(module, kernel.block);
        let signature = proof::Signature::new(module, kernel, target.isa.takes_reciprocals());
        read_ahead::insert(module, target.isa.read_ahead_bytes(target.processor));
        let proof = proof::add_entries(module, kernel, &signature)?;
    }
    Ok(proof)
}

/// Removes the branches that `target` never takes.
pub fn specialise_to(module: &Module, target: Target) -> Result<()> {
    if specialise::to_target(module, target) {
        run_llvm(module)?;
        local_arrays::shrink(module)?;
        layout::freeze(module);
    }
    Ok(())
}

fn run_llvm(module: &Module) -> Result<()> {
    let optimise = || module.run_inlining("default<O3>", INLINE_THRESHOLD);
    latches::keep(module, || pointer_chains::hide(module, optimise))
}
