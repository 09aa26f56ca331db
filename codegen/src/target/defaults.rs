//! Covers every supported GPU with as few images as one kernel needs.
//!
//! Neighbours in a vendor's [`Family`] share an image, unless the kernel tells them apart. It does so
//! by a branch on the target, by assembly, or by an operation that a later one does differently.

use kernite_abi::intrinsic;
use nanoserde::{DeBin, SerBin};

use super::selection::Selection;
use super::{Target, VENDORS, Vendor};
use crate::failure::Result;
use crate::kernel::Interface;
use crate::llvm::Context;
use crate::passes::{native, specialise};
use crate::{digest, pipeline};

/// Processors of which any run can share an image, which has the name of the run's first.
pub struct Family {
    pub members: &'static [&'static str],
    /// The back end's name for what they have in common. Without one, the first's code serves.
    pub generic: Option<&'static str>,
}

/// The members `start..end` of one of [`families`], in a form that the cache can hold.
#[derive(SerBin, DeBin)]
pub struct Members {
    family: usize,
    start: usize,
    end: usize,
}

impl Members {
    pub fn target(&self) -> Target {
        let (vendor, family) = families().nth(self.family).expect("this compiler made the run");
        let siblings = &family.members[self.start + 1..self.end];
        let generic = family.generic.filter(|_| !siblings.is_empty());
        Target { vendor, processor: family.members[self.start], siblings, generic }
    }
}

fn families() -> impl Iterator<Item = (&'static dyn Vendor, &'static Family)> {
    VENDORS.into_iter().flat_map(|vendor| vendor.families().iter().map(move |it| (vendor, it)))
}

/// The default targets of an `optimised` kernel, less those that the `selection` names.
pub fn choose(optimised: &[u8], kernel: &Interface, selection: &Selection) -> Result<Vec<Members>> {
    let context = Context::new();
    let whole = context.parse_bitcode(optimised)?;
    let asks = !whole.calls_to(intrinsic::target).is_empty();

    let mut runs: Vec<Members> = Vec::new();
    for (family, (vendor, Family { members, .. })) in families().enumerate() {
        let mut previous = None;
        for (start, &processor) in members.iter().enumerate() {
            if selection.names(processor) {
                previous = None;
                continue;
            }
            let target = Target::exactly(vendor, processor);
            let own = asks.then(|| specialise::preview(&context, optimised, target)).transpose()?;
            let meaning = own.as_ref().map(|module| digest(module.to_string().as_bytes()));
            let module = own.as_ref().unwrap_or(&whole);

            let is_apart = previous.replace(meaning) != Some(meaning)
                // What an assembler takes depends on the processor that it is told.
                || native::has_assembly(module)
                || vendor.needs_own_image(processor, module)
                || kernel.is_optimised && pipeline::reads_ahead(optimised, target)?;
            match runs.last_mut() {
                Some(run) if !is_apart => run.end += 1,
                _ => runs.push(Members { family, start, end: start + 1 }),
            }
        }
    }
    Ok(runs)
}
