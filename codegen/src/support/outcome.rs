//! What the code generator hands back to the macros.

use std::fmt;

use kernite_abi::{FingerprintBytes, IdBytes};
use nanoserde::{DeBin, SerBin};

use super::cache::Bytes;

/// What became of a crate's kernels.
#[derive(Debug, Default, SerBin, DeBin)]
pub struct Outcome {
    /// The instances that compiled.
    pub kernels: Vec<Compiled>,
    /// The name and the layout of each type and constant that their images may rely on.
    pub declarations: Vec<(String, FingerprintBytes)>,
    /// Why others did not.
    pub errors: Vec<Diagnostic>,
    /// What rustc said if it refused the crate. The host build usually says the same, and better.
    pub device_pass_failure: Option<String>,
}

/// One kernel instance. The runtime's type of this name describes the fields.
#[derive(Debug, SerBin, DeBin)]
#[allow(missing_docs)]
pub struct Compiled {
    pub id: IdBytes,
    pub name: String,
    pub source: String,
    pub symbol: String,
    pub signature: FingerprintBytes,
    pub buffer_offsets: Vec<usize>,
    pub constants: Vec<IdBytes>,
    pub shared_bytes: usize,
    pub stack_bytes: usize,
    pub recursion_bytes: usize,
    pub atomics: u8,
    pub sites: Vec<Site>,
    pub callers: Vec<(u32, Site)>,
    pub images: Vec<Image>,
    pub misfits: Vec<(String, String)>,
    pub host_image: Option<HostImage>,
}

/// What the checker runs of a kernel that has atomics.
#[derive(Debug, SerBin, DeBin)]
pub struct HostImage {
    /// A shared library.
    #[nserde(proxy = "Bytes")]
    pub code: Vec<u8>,
    /// The places that can fault, by site number.
    pub sites: Vec<Site>,
}

/// PTX, with a closing NUL, or an HSACO.
#[derive(Debug, SerBin, DeBin)]
pub struct Image {
    /// The name in `KERNITE_TARGETS`.
    pub target: String,
    /// The other processors that load it under their own names, with spaces between.
    pub siblings: String,
    /// What the driver loads.
    #[nserde(proxy = "Bytes")]
    pub code: Vec<u8>,
    /// What a launch of its proved entry point needs.
    pub proof: Proof,
    /// The dynamic shared memory that a thread needs in the general entry point, and in each proved one.
    pub thread_shared_bytes: Vec<usize>,
}

/// What a launch of an image's proved entry point needs.
#[derive(Debug, Clone, SerBin, DeBin)]
pub enum Proof {
    /// The bytes of the steps for each, from the fastest.
    Steps(Vec<Vec<u8>>),
    /// Why the image has no such entry point.
    Absent(String),
}

/// A place that can fault.
#[derive(Debug, Clone, PartialEq, Eq, Hash, SerBin, DeBin)]
pub struct Site {
    /// What went wrong.
    pub message: String,
    /// Where.
    pub location: Location,
}

/// A place in the source.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, SerBin, DeBin)]
pub struct Location {
    /// The file, as rustc names it.
    pub file: String,
    /// The line, counted from 1.
    pub line: u32,
    /// The column, counted from 1.
    pub column: u32,
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

/// A build error.
#[derive(Debug, Clone, Default, SerBin, DeBin)]
pub struct Diagnostic {
    /// The `definition` of the kernel's descriptor, unless the error is the whole crate's.
    pub definition: Option<u64>,
    /// What is wrong.
    pub message: String,
    /// The way from the kernel to the cause, without the steps inside the standard library.
    pub calls: Vec<Call>,
    /// Further facts.
    pub notes: Vec<String>,
    /// What to do.
    pub help: Option<String>,
}

/// One step on the way to an error's cause.
#[derive(Debug, Clone, PartialEq, SerBin, DeBin)]
pub struct Call {
    /// The function that takes the step.
    pub caller: String,
    /// `calls`, or `uses` for a static.
    pub verb: String,
    /// What it calls or uses, quoted if it is a name.
    pub callee: String,
    /// Where the caller does so.
    pub location: Location,
}
