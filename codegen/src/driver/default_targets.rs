//! Covers every supported GPU with as few images as one kernel needs.
//!
//! Neighbours in a vendor's [`Family`] share an image, unless the kernel tells them apart. It does so
//! by a branch on the target, by assembly, or by an operation that a later one does differently.

use kernite_abi::intrinsic;
use nanoserde::{DeBin, SerBin};

use crate::digest;
use crate::kernel::Interface;
use crate::llvm::{Context, Module, Opcode};
use crate::passes::lower::native;
use crate::passes::optimise::{self, read_ahead, specialise};
use crate::support::failure::Result;
use crate::target::selection::Selection;
use crate::target::{Family, ISAS, Isa, Target};

/// The members `start..end` of one of [`families`], in a form that the cache can hold.
#[derive(SerBin, DeBin)]
pub struct Members {
    family: usize,
    start: usize,
    end: usize,
}

impl Members {
    pub fn target(&self) -> Target {
        let (isa, family) = families().nth(self.family).expect("this compiler made the run");
        let siblings = &family.members[self.start + 1..self.end];
        let generic = family.generic.filter(|_| !siblings.is_empty());
        Target { isa, processor: family.members[self.start], siblings, generic }
    }
}

fn families() -> impl Iterator<Item = (&'static dyn Isa, &'static Family)> {
    ISAS.into_iter().flat_map(|isa| isa.facts().families.iter().map(move |it| (isa, it)))
}

/// The default targets of an `optimised` kernel, less those that the `selection` names.
pub fn choose(optimised: &[u8], kernel: &Interface, selection: &Selection) -> Result<Vec<Members>> {
    let context = Context::new();
    let whole = context.parse_bitcode(optimised)?;
    let asks = !whole.calls_to(intrinsic::target).is_empty();

    let mut runs: Vec<Members> = Vec::new();
    for (family, (isa, Family { members, .. })) in families().enumerate() {
        let mut previous = None;
        let shares_arrays = |processor| isa.shared_arrays(processor).is_some();
        for (start, &processor) in members.iter().enumerate() {
            if selection.names(processor) {
                previous = None;
                continue;
            }
            let target = Target::exactly(isa, processor);
            let own = (asks && members.len() > 1)
                .then(|| specialise::preview(&context, optimised, target))
                .transpose()?;
            let meaning = own.as_ref().map(|module| digest(module.to_string().as_bytes()));
            let module = own.as_ref().unwrap_or(&whole);

            let is_apart = previous.replace(meaning) != Some(meaning)
                // What an assembler takes depends on the processor that it is told.
                || native::has_assembly(module)
                || start > 0 && kernel.cluster > 1 && isa.has_clusters(processor) != isa.has_clusters(members[start - 1])
                || start > 0 && has_arrays(module) && shares_arrays(processor) != shares_arrays(members[start - 1])
                || isa.needs_own_image(processor, module)
                || kernel.is_optimised && reads_ahead(optimised, target)?;
            match runs.last_mut() {
                Some(run) if !is_apart => run.end += 1,
                _ => runs.push(Members { family, start, end: start + 1 }),
            }
        }
    }
    Ok(runs)
}

fn has_arrays(module: &Module) -> bool {
    module.instructions().into_iter().any(|it| it.opcode() == Opcode::Alloca)
}

/// Whether an `optimised` kernel uses the instructions of the extension of `target`'s own processor.
pub fn needs_extension(optimised: &[u8], target: Target) -> Result<bool> {
    let Some((name, is_used)) = target.isa.extension(target.processor) else { return Ok(false) };
    let context = Context::new();
    Ok(is_used(&specialise::preview(&context, optimised, Target::exactly(target.isa, name))?))
}

/// Whether the image of an `optimised` kernel for `target` would read ahead.
fn reads_ahead(optimised: &[u8], target: Target) -> Result<bool> {
    let Some(bytes) = target.isa.read_ahead_bytes(target.processor) else { return Ok(false) };
    let context = Context::new();
    let module = context.parse_bitcode(optimised)?;
    optimise::specialise_to(&module, target)?;
    read_ahead::insert(&module, Some(bytes));
    Ok(read_ahead::is_inserted(&module))
}
