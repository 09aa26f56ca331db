//! The GPUs that Kernite compiles for, and what each vendor must supply.

mod amd;
mod intel;
mod nvidia;
pub mod options;
pub mod selection;

use std::cell::RefCell;
use std::collections::hash_map::{Entry, HashMap};
use std::fmt;
use std::rc::Rc;

use kernite_abi::{Language, MAX_PARAMETER_BYTES};
use nanoserde::{DeBin, SerBin};

use crate::Proof;
use crate::analysis::findings::Findings;
use crate::kernel::{Interface, Layout, Lowered};
use crate::llvm::{InitializationConfig, Machine, Module};
use crate::support::cache::Bytes;
use crate::support::failure::{Failure, Result};
use crate::support::folders::Tools;

pub const ISAS: [&dyn Isa; 3] = [&nvidia::Nvidia, &amd::Amd, &intel::Intel];

/// A processor that has another's instructions and more of its own, and whether a module uses those.
pub type Extension = (&'static str, fn(&Module) -> bool);

/// An instruction set: one vendor's GPUs, and LLVM's back end for them.
pub trait Isa: Sync {
    fn facts(&self) -> &'static Facts;

    /// Registers these `parts` of the back end, and returns its process-wide options.
    fn initialise(&self, parts: &InitializationConfig) -> &'static [&'static str];

    /// The names that `KERNITE_TARGETS` takes.
    fn processors(&self) -> Vec<&'static str>;

    /// Whether `processor` should not run `module` from the image of an older one of its family.
    fn needs_own_image(&self, processor: &str, module: &Module) -> bool;

    fn extension(&self, _processor: &str) -> Option<Extension> {
        None
    }

    fn has_clusters(&self, _processor: &str) -> bool {
        false
    }

    /// Whether a kernel that has no image for it still builds, and fails at the launch.
    fn refuses_at_launch(&self) -> bool {
        false
    }

    /// The processors of this machine's GPUs, or why there are none.
    fn installed(&self) -> std::result::Result<Vec<String>, String>;

    fn machine(&self, processor: &str) -> Result<Machine>;

    fn convention(&self, kernel: &Interface) -> Convention;

    /// What the `target` intrinsic returns.
    fn code(&self, processor: &str) -> u32;

    fn warp_size(&self, processor: &str) -> usize;

    /// How far ahead element-wise kernels fetch: a little more than the memory moves in its latency.
    /// `None` where no gain has been measured.
    fn read_ahead_bytes(&self, processor: &str) -> Option<usize>;

    /// `None` where no gain has been measured, or where the back end moves such arrays itself.
    fn shared_arrays(&self, _processor: &str) -> Option<SharedArrays> {
        None
    }

    /// Whether its proved entry points have the host invert their divisors.
    fn takes_reciprocals(&self) -> bool {
        false
    }

    /// The constraint for an operand of that assembly, given the letter of its type in `kernite_abi`.
    fn register_class(&self, letter: u8) -> char;

    /// Rewrites what the back end would refuse or get wrong, before it optimises.
    fn legalise(&self, module: &Module, processor: &str);

    /// The last rewrites: after it has optimised, and while each fault is still a call.
    fn finish(&self, module: &Module, kernel: &Interface, machine: &Machine) -> Result<()>;

    /// Hides from the back end what it would get wrong. No optimisation follows, which would undo it.
    fn hide_miscompiles(&self, module: &Module);

    /// Makes what the driver loads.
    fn emit(&self, module: Module, machine: &Machine, tools: &Tools) -> Result<Vec<u8>>;

    /// Corrects what emitted `code` tells the driver about itself.
    fn stamp(&self, code: Vec<u8>, target: Target, kernel: &Interface) -> Result<Vec<u8>>;

    /// The extension of an image's copy, and its contents.
    fn file<'a>(&self, code: &'a [u8]) -> (&'static str, &'a [u8]);

    /// What an image says that a thread needs.
    fn usage(&self, code: &[u8]) -> Usage;
}

/// Processors of which any run can share an image, which has the name of the run's first.
pub struct Family {
    pub members: &'static [&'static str],
    /// The back end's name for what they have in common. Without one, the first's code serves.
    pub generic: Option<&'static str>,
}

/// The shared memory that can hold the indexed arrays of threads.
pub struct SharedArrays {
    /// The most for one thread, with which enough of them still run at once.
    pub thread_bytes: usize,
    /// What a block can have on each later processor too, as those can load the image.
    pub block_bytes: usize,
    /// What the blocks of one multiprocessor have together.
    pub processor_bytes: usize,
    /// With the letter of an axis, the intrinsics that give a thread's index and the block's size.
    pub intrinsics: [&'static str; 2],
}

/// What one thread of a kernel needs.
#[derive(SerBin, DeBin)]
pub struct Usage {
    /// In words, as vendors have different kinds.
    pub registers: String,
    pub stack_bytes: usize,
}

/// What holds for all processors of an [`Isa`].
pub struct Facts {
    /// The processors that a build covers by default.
    pub families: &'static [Family],
    /// The most that one kernel can have of each memory.
    pub static_shared_bytes: usize,
    pub constant_bytes: usize,
    pub stack_bytes: usize,
    /// In LLVM's text form, the intrinsics and the operations that the runtime names.
    pub intrinsics: &'static str,
    pub operations: &'static str,
    /// The back end's names for the threads among which an atomic is ordered.
    pub block_scope: &'static str,
    pub device_scope: &'static str,
    /// The intrinsic that tells whether a generic pointer is into local memory.
    pub local_test: &'static str,
    pub assembly: Language,
}

/// How an entry point is declared, in LLVM's text form.
pub struct Convention {
    pub name: &'static str,
    /// The type of the pointer to the packed arguments.
    pub arguments_type: &'static str,
    pub arguments_attributes: String,
    /// What follows the parameters.
    pub attributes: String,
    /// What follows the body.
    pub metadata: String,
}

/// One image.
#[derive(SerBin, DeBin)]
pub struct Built {
    #[nserde(proxy = "Bytes")]
    pub code: Vec<u8>,
    /// The IR that the back end was given.
    pub ir: String,
    pub stack_bytes: usize,
    pub recursion_bytes: usize,
    /// The dynamic shared memory that each entry point adds for a thread, from the general one.
    pub thread_shared_bytes: Vec<usize>,
    pub proof: Proof,
    pub findings: Vec<Findings>,
}

#[derive(Clone, Copy)]
pub struct Target {
    pub isa: &'static dyn Isa,
    pub processor: &'static str,
    /// The other processors that share its image.
    pub siblings: &'static [&'static str],
    /// What the code is made for, if that is not `processor`. The image then has a name to change.
    pub generic: Option<&'static str>,
}

impl Target {
    pub fn exactly(isa: &'static dyn Isa, processor: &'static str) -> Self {
        Self { isa, processor, siblings: &[], generic: None }
    }

    fn named(name: &str) -> Option<Self> {
        ISAS.into_iter().find_map(|isa| {
            Some(Self::exactly(isa, isa.processors().into_iter().find(|&it| it == name)?))
        })
    }

    pub fn has_isa_of(self, other: Self) -> bool {
        self.isa.facts().assembly == other.isa.facts().assembly
    }

    /// The processor and its siblings.
    pub fn processors(self) -> Vec<&'static str> {
        [&[self.processor], self.siblings].concat()
    }

    /// A thread keeps its machines, as a new one takes a fifth of a small kernel's time to warm up.
    pub fn machine(self) -> Result<Rc<Machine>> {
        thread_local!(static MACHINES: RefCell<HashMap<&'static str, Rc<Machine>>> = RefCell::default());
        let processor = self.generic.unwrap_or(self.processor);
        MACHINES.with_borrow_mut(|machines| match machines.entry(processor) {
            Entry::Occupied(entry) => Ok(entry.get().clone()),
            Entry::Vacant(entry) => Ok(entry.insert(self.isa.machine(processor)?.into()).clone()),
        })
    }

    pub fn check_limits(self, kernel: &Lowered) -> Result<()> {
        let (limits, constants) = (self.isa.facts(), &kernel.interface.constants);
        let budgets = [
            (
                "parameters",
                kernel.interface.parameter_bytes(),
                MAX_PARAMETER_BYTES,
                "pass large values in a buffer or a `#[constant]`",
            ),
            (
                "static shared memory",
                kernel.shared_bytes,
                limits.static_shared_bytes,
                "use less, or use `block::dynamic_shared`, which can be larger",
            ),
            (
                "constant memory",
                constants.iter().fold(0, Layout::append),
                limits.constant_bytes,
                "pass large tables in a buffer, or make fixed ones plain statics",
            ),
        ];
        match budgets.into_iter().find(|(_, needed, limit, _)| needed > limit) {
            Some((what, needed, limit, help)) => Err(Failure::refuse(
                format!("needs {needed} bytes of {what}, and {self} has {limit}"),
                help,
            )),
            None => Ok(()),
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.processor)
    }
}
