//! Finds how much of a crate and its dependencies the kernels need, by trying slices of them.

use crate::Invocation;
use crate::frontend::device_pass::{DebugInfo, DevicePass};
use crate::frontend::libraries::{self, Libraries, Run};
use crate::frontend::slice::{Purpose, Reached};
use crate::pipeline::{self, Program};
use crate::support::cache;
use crate::support::failure::Result;
use crate::support::folders::Folders;

/// Each try follows the kernels' calls at least one step further. The next build goes on from there.
const MOST_TRIES: usize = 8;

/// What a crate's kernels were compiled from.
pub struct Source<'a> {
    pub device_pass: DevicePass<'a>,
    /// What slices keep, or `None` if all crates stay whole.
    reached: Option<Reached>,
}

impl<'a> Source<'a> {
    /// A [`Command`](crate::support::failure::Failure::Command) failure is rustc's refusal of the crate.
    pub fn import(invocation: &'a Invocation, folders: &Folders) -> Result<(Self, Program)> {
        let entry = folders.unit.join("reached");
        let mut reached: Reached = cache::load(&entry, "").unwrap_or_default();
        let dependencies = libraries::with_kernels(invocation, folders)?;
        for _ in 0..MOST_TRIES {
            let mut device_pass = DevicePass::of_crate(invocation, folders);
            let slice =
                device_pass.run_on_slice(folders, &reached, Purpose::Kernels(&dependencies));
            let bitcode = slice.map_or_else(|| device_pass.run(DebugInfo::Lines), Ok)?;
            let libraries = Libraries::new(invocation, folders, Run::First, Some(&reached));
            let program = pipeline::import(&bitcode, &libraries)?;
            if program.has_caches && (device_pass.is_sliced() || libraries.has_sliced.get()) {
                break;
            } else if program.omitted.is_empty() {
                return Ok((Self { device_pass, reached: Some(reached) }, program));
            }
            reached.extend(program.omitted);
            cache::store(&entry, "", &reached)?;
        }
        let whole = Self { device_pass: DevicePass::of_crate(invocation, folders), reached: None };
        let program = whole.compile(folders, Run::First)?;
        Ok((whole, program))
    }

    /// The program that another compilation of the same source gives.
    pub fn import_again(&self, folders: &Folders) -> Result<Program> {
        self.compile(folders, Run::Second)
    }

    fn compile(&self, folders: &Folders, run: Run) -> Result<Program> {
        let libraries =
            Libraries::new(self.device_pass.invocation, folders, run, self.reached.as_ref());
        pipeline::import(&self.device_pass.run(DebugInfo::Lines)?, &libraries)
    }
}
