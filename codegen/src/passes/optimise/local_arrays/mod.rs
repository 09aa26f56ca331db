//! Takes what it can out of local memory, where LLVM leaves a whole variable for one varying index.
//!
//! The stores of all a GPU's threads outgrow its caches, so each one there can cost a trip to DRAM.

mod accesses;
mod choices;
mod clearing;
mod copies;
mod fields;
mod narrow_fields;
mod overlaps;
mod padding;
mod registers;

use self::accesses::Variable;
use crate::analysis::dominance::Dominators;
use crate::analysis::flow::Flow;
use crate::llvm::{Module, Opcode};
use crate::support::failure::Result;

const TIDY: &str = "sroa,early-cse,instcombine<no-verify-fixpoint>,infer-alignment";

/// Can run before loops are unrolled, while each index still has its check.
pub fn split_off_fields(module: &Module) -> Result<()> {
    rewrite_each(module, copies::write_out)?;
    rewrite_each(module, copies::forward)?;
    rewrite_each(module, |it| it.is_indexed() && fields::split_off(it))
}

pub fn shrink(module: &Module) -> Result<()> {
    rewrite_each(module, copies::write_out)?;
    for function in module.definitions().into_iter().filter(|&it| choices::resolve(module, it)) {
        module.run_on(function, &format!("bdce,{TIDY}"))?;
    }
    split_off_fields(module)?;
    rewrite_each(
        module,
        |it| if it.is_indexed() { registers::promote(it) } else { overlaps::cut(it) },
    )?;
    rewrite_each(module, padding::copy_as_integer)?;
    rewrite_each(module, |it| it.is_indexed() && clearing::remove(it))?;
    rewrite_all(module, |variables| narrow_fields::narrow(&Vec::from_iter(variables)))
}

/// `rewrite` changes no branch, and returns whether it changed anything.
fn rewrite_each<'c>(module: &Module<'c>, rewrite: fn(&Variable<'_, 'c>) -> bool) -> Result<()> {
    rewrite_all(module, |variables| variables.filter(rewrite).count() > 0)
}

/// The same for each function's variables, of which each is read only when it is asked for.
fn rewrite_all<'c>(
    module: &Module<'c>,
    rewrite: impl for<'a> Fn(&mut dyn Iterator<Item = Variable<'a, 'c>>) -> bool,
) -> Result<()> {
    for function in module.definitions() {
        let mut allocas = function.blocks()[0].instructions();
        allocas.retain(|it| it.opcode() == Opcode::Alloca);
        if allocas.is_empty() {
            continue;
        }
        let dominators = Dominators::new(&Flow::new(function));
        let mut variables =
            allocas.into_iter().filter_map(|it| Variable::new(module, it, &dominators));
        if rewrite(&mut variables) {
            module.run_on(function, TIDY)?;
        }
    }
    Ok(())
}
