//! The devices, behind one trait.

pub mod cpu;
pub mod cuda;
pub mod gpu;
mod hip;
pub mod library;

use std::mem::MaybeUninit;
use std::time::{Duration, Instant};

use kernite_abi::Descriptor;

use self::gpu::{Gpu, Platform};
use self::library::Handle;
use crate::host::masters::Masters;
use crate::host::registry::Compiled;
use crate::{DeviceInfo, Error, ErrorKind, Resources, Result};

/// Every GPU vendor, in the order in which `Device::best` tries them.
pub const PLATFORMS: [&dyn Platform; 2] = [&cuda::CudaPlatform, &hip::HipPlatform];

/// The alignment of every allocation, on every device.
pub const MEMORY_ALIGN: usize = 256;

/// The number of one of a device's queues. A closed lane's number is given out again.
pub type Lane = usize;

/// The lane that a device opens with.
pub const MAIN_LANE: Lane = 0;

/// A grid that is not empty and is within the device's limits.
#[derive(Clone, Copy, PartialEq)]
pub struct Shape {
    pub blocks: [u32; 3],
    pub threads: [u32; 3],
    /// The dynamic shared memory of each block.
    pub shared_bytes: usize,
}

/// An entry point that is ready to launch.
#[derive(Clone, Copy)]
pub struct EntryPoint {
    pub handle: Handle,
    pub resources: Resources,
    /// The limit on stacks that a launch must hold, or 0 if it needs none.
    pub stack_bytes: usize,
}

/// A Rust kernel on one device, where it stays until the device closes.
pub struct Loaded {
    pub entry: EntryPoint,
    /// A faster entry point, and the proof that a launch of it needs.
    pub proved: Option<(EntryPoint, &'static [u8])>,
    /// The number under which it reports faults.
    pub tag: u32,
    /// The address of the image's own copy of each of its constants. The CPU needs none.
    pub constant_copies: Vec<usize>,
}

/// One launch of a Rust kernel.
pub struct Launch {
    pub name: &'static str,
    pub descriptor: &'static Descriptor,
    /// `None` if the kernel can only run on the CPU.
    pub compiled: Option<&'static Compiled>,
    pub function: Handle,
    pub stack_bytes: usize,
    pub tag: u32,
    pub shape: Shape,
    /// The packed arguments.
    pub arguments: *const u8,
}

/// One launch of any kernel.
pub enum Call<'a> {
    Rust(Launch),
    Foreign { entry: &'a EntryPoint, shape: Shape, parameters: &'a [*const u8] },
}

impl Call<'_> {
    #[inline]
    pub fn stack_bytes(&self) -> usize {
        match self {
            Self::Rust(launch) => launch.stack_bytes,
            Self::Foreign { entry, .. } => entry.stack_bytes,
        }
    }
}

/// One operation of a graph.
pub enum Node<'a> {
    Launch(Call<'a>),
    Fill { to: Access, pattern: &'a [MaybeUninit<u8>] },
    Copy { to: Access, from: Access },
}

/// Where memory comes from.
#[derive(Clone, Copy, PartialEq)]
pub enum Placement {
    Device,
    /// The device's pool, in the order of a lane.
    Pool(Lane),
    /// Page-locked memory of the host.
    Pinned,
    /// Nowhere: someone else owns the memory at this address, and only its use is tracked.
    Tracked(usize),
}

/// An allocation.
pub struct Block {
    pub address: usize,
    pub bytes: usize,
    pub placement: Placement,
    /// Names the record of which lanes use it.
    pub ledger: usize,
}

/// One operation's use of a part of a [`Block`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Access {
    pub ledger: usize,
    pub address: usize,
    pub bytes: usize,
    pub writes: bool,
    /// Whether a graph or a constant can use the block without borrowing it.
    pub retained: bool,
    /// Whether the block is a buffer. Only there does an operation inherit the fault of a writer.
    pub is_buffer: bool,
}

impl Access {
    /// Whether the two must not run at once.
    #[inline]
    pub fn conflicts_with(&self, other: &Self) -> bool {
        let end = |access: &Self| access.address + access.bytes;
        (self.writes || other.writes)
            && self.ledger == other.ledger
            && self.address.max(other.address) < end(self).min(end(other))
    }
}

/// A point in a lane's work.
pub struct Mark {
    pub event: Handle,
    pub lane: Lane,
    /// For each lane, how many of its operations come before the point.
    pub clock: Vec<u64>,
    pub made: Instant,
}

/// The work that the host waits for.
#[derive(Clone, Copy)]
pub enum Work<'a> {
    All,
    Lane(Lane),
    Before(&'a Mark),
    /// The work that conflicts with an access.
    Touching(Access),
}

/// A device's memory. Operations that conflict take effect in the order of the calls.
///
/// Each unsafe method needs live ranges of one size, not 0, that do not overlap.
pub trait Memory: Send + Sync {
    fn free_bytes(&self) -> Result<usize>;

    /// Allocates `bytes` with arbitrary contents. Only a tracked block can have none.
    fn allocate(&self, placement: Placement, bytes: usize) -> Result<Block>;

    /// Frees a block after the work that uses it. For a tracked one, waits for that work.
    unsafe fn free(&self, block: &Block) -> Result<()>;

    /// Copies from the host, whose bytes may be reused on return.
    unsafe fn upload(&self, to: Access, from: *const u8) -> Result<()>;

    /// Copies to the host, whose bytes are there on return.
    unsafe fn download(&self, to: *mut u8, from: Access) -> Result<()>;

    /// Copies between two blocks.
    unsafe fn copy(&self, lane: Lane, to: Access, from: Access) -> Result<()>;

    /// Repeats the `size` bytes at `pattern`, which may be padding.
    unsafe fn fill(&self, lane: Lane, to: Access, pattern: *const u8, size: usize) -> Result<()>;
}

/// A device's queues.
pub trait Lanes: Send + Sync {
    fn open_lane(&self) -> Result<Lane>;

    /// Gives up a lane that has been waited for.
    fn close_lane(&self, lane: Lane);

    /// Waits for `work`, prints what its kernels printed, and returns a fault once.
    fn wait(&self, work: Work<'_>) -> Result<()>;

    /// Marks the point after `lane`'s work so far, or after every lane's.
    fn mark(&self, lane: Lane, after_all: bool) -> Result<Mark>;

    /// Puts `lane`'s later work after `mark`.
    fn follow(&self, lane: Lane, mark: &Mark) -> Result<()>;

    fn has_reached(&self, mark: &Mark) -> Result<bool>;

    /// The time between two marks that were reached, or 0 if `end` came first.
    fn between(&self, start: &Mark, end: &Mark) -> Result<Duration>;

    /// Frees a mark, which must not be used again.
    unsafe fn forget(&self, mark: &Mark) -> Result<()>;
}

/// A device.
pub trait Backend: Memory + Lanes {
    fn info(&self) -> &DeviceInfo;

    /// The device, for what only GPUs can do.
    fn gpu(&self) -> Option<&Gpu>;

    fn load(&self, name: &'static str, compiled: Option<&'static Compiled>) -> Result<Loaded>;

    /// Starts a kernel, which sees the constants as `masters` has them.
    ///
    /// # Safety
    ///
    /// The arguments must be the kernel's, packed for this device, and use only `accesses`.
    unsafe fn launch(
        &self,
        lane: Lane,
        call: &Call<'_>,
        accesses: &[Access],
        masters: &Masters,
    ) -> Result<()>;
}

/// The error for an allocation of `bytes` that `place` cannot hold.
pub fn out_of_memory(place: &str, bytes: u128) -> Error {
    let message = format!("out of memory: cannot allocate {bytes} bytes on {place}");
    Error::new(ErrorKind::OutOfMemory, message)
}
