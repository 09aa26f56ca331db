//! A kernel instance, as found and as lowered.

use kernite_abi::{FingerprintBytes, IdBytes, Options};

use crate::llvm::{Module, Value};
use crate::{Location, Site, digest};

/// `i32 (i32)`: that word of the launch's reciprocals, in a proved entry function.
pub const RECIPROCAL: &str = "kernite.reciprocal";

/// The function that runs one thread, in a kernel's own module.
pub const ENTRY: &str = "kernite.entry";

/// Faster copies of [`ENTRY`] for the launches of which a proof holds. An image may have only the
/// first, which is the fastest, or neither.
pub const PROVED_ENTRIES: [&str; 2] = ["kernite.proved_entry", "kernite.also_proved_entry"];

/// The function that records a fault and ends the thread, in a kernel's own module.
pub const FAULT: &str = "kernite.fault";

/// The function [`ENTRY`].
pub fn entry<'c>(module: &Module<'c>) -> Value<'c> {
    module.function(ENTRY).expect("the module is a kernel's")
}

/// The function [`FAULT`].
pub fn fault<'c>(module: &Module<'c>) -> Value<'c> {
    module.function(FAULT).expect("the module is a kernel's")
}

/// The functions that the driver launches, once they are added. `symbol` is the general one's.
pub fn entry_points<'c>(module: &Module<'c>, symbol: &str) -> Vec<Value<'c>> {
    module.definitions().into_iter().filter(|it| it.name().starts_with(symbol)).collect()
}

/// What a descriptor says. Functions are given by their symbols in the crate's module.
#[derive(Debug)]
pub struct Kernel {
    pub id: IdBytes,
    /// The path, with its generic arguments.
    pub path: String,
    pub definition: u64,
    pub source: String,
    pub entry: String,
    pub fault: String,
    /// The function that takes the closures, if their captures are large enough for a pointer.
    pub closures: Option<String>,
    pub arguments: Layout,
    pub signature: FingerprintBytes,
    pub options: Options,
}

impl Kernel {
    /// The shape of its blocks, if it fixes one.
    pub fn block(&self) -> Option<[usize; 3]> {
        Some(self.options.block).filter(|block| block[0] > 0)
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Layout {
    pub size: usize,
    pub align: usize,
}

impl Layout {
    /// Where `next` ends, if it follows what ends at `end`.
    pub fn append(end: usize, next: &Self) -> usize {
        end.next_multiple_of(next.align) + next.size
    }
}

/// How threads may use a buffer.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Access {
    ReadOnly,
    Disjoint,
    Cells,
}

impl Access {
    /// What LLVM may assume of the buffer's pointer.
    pub fn attributes(self) -> &'static [&'static str] {
        match self {
            Self::ReadOnly => &["noalias", "readonly"],
            Self::Disjoint => &["noalias"],
            Self::Cells => &[],
        }
    }
}

/// All that an image depends on beside the IR and the target.
#[derive(Debug)]
pub struct Interface {
    pub symbol: String,
    pub block: Option<[usize; 3]>,
    pub min_blocks: usize,
    /// The blocks of a cluster.
    pub cluster: usize,
    /// Whether a thread that faults must meet the others before it ends.
    pub has_hooks: bool,
    pub has_grid_barrier: bool,
    pub buffers: Vec<Access>,
    /// Where in the packed arguments each buffer's address is.
    pub buffer_offsets: Vec<usize>,
    pub arguments: Layout,
    pub constants: Vec<Layout>,
    /// The stack that recursion may use, if the kernel recurses.
    pub recursion_bytes: Option<usize>,
    /// Whether a pointer may leave its buffer, as by `wrapping_add`.
    pub wraps_pointers: bool,
    /// Whether the images name their source lines.
    pub has_lines: bool,
    /// Whether speed is worth a longer build: each of the [`PROVED_ENTRIES`] takes as long again.
    pub is_optimised: bool,
}

impl Interface {
    /// Why no target gives it [`PROVED_ENTRIES`], if none does.
    pub fn why_unprovable(&self) -> Option<&'static str> {
        if !self.is_optimised {
            return Some("the crate's `opt-level` is not 2 or 3");
        }
        // The stack is sized for one entry point.
        self.recursion_bytes.map(|_| "the kernel recurses")
    }

    pub fn parameter_bytes(&self) -> usize {
        /// The mailbox, the tag, the bytes of dynamic shared memory and the threads of the grid.
        const HEADER_BYTES: usize = 24;
        Layout::append(HEADER_BYTES + size_of::<usize>() * self.buffers.len(), &self.arguments)
    }
}

/// What a build asks of all its kernels.
#[derive(Debug, Clone, Copy)]
pub struct Settings {
    pub has_lines: bool,
    /// Whether the Cargo profile optimises for speed.
    pub is_optimised: bool,
}

/// A kernel that any GPU can run, in IR that holds no source location unless asked to.
pub struct Lowered {
    pub bitcode: Vec<u8>,
    pub interface: Interface,
    pub constants: Vec<IdBytes>,
    pub shared_bytes: usize,
    pub atomics: u8,
    /// Whether it has assembly or a role, and so may need a processor's own instructions.
    pub has_native: bool,
    pub sites: Vec<Site>,
    /// The user's lines for each site.
    pub site_lines: Vec<Vec<Location>>,
    pub places: Vec<Place>,
}

impl Lowered {
    /// Each site that is inside a library, at each of the user's lines that lead to it.
    pub fn callers(&self) -> Vec<(u32, Site)> {
        let mut callers = Vec::new();
        for (number, (site, lines)) in (0..).zip(self.sites.iter().zip(&self.site_lines)) {
            let others = lines.iter().filter(|&line| *line != site.location).cloned();
            callers.extend(others.map(|location| (number, Site { location, ..site.clone() })));
        }
        callers
    }

    /// Equal for two kernels whose images are equal.
    pub fn meaning(&self) -> String {
        format!("{} {:?}", digest(&self.bitcode), self.interface)
    }
}

/// A local variable or an index, whose instruction has the place's number in its name.
pub struct Place {
    pub variable: Option<String>,
    pub lines: Vec<Location>,
}

impl Place {
    /// LLVM keeps the names that start so when it strips the others.
    const PREFIX: &str = "llvm.dbg.place";

    pub fn name(number: usize) -> String {
        format!("{}{number}_", Self::PREFIX)
    }

    /// The number of the place that `instruction` is a copy or a part of.
    pub fn number(instruction: Value) -> Option<u32> {
        instruction.name().strip_prefix(Self::PREFIX)?.split_once('_')?.0.parse().ok()
    }
}
