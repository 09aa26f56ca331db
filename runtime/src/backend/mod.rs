//! The devices, behind one trait.

pub mod cpu;
pub mod cuda;
pub mod gpu;
mod hip;
pub mod info;
pub mod library;
pub mod opencl;
pub mod proved;
pub mod switch;
pub mod texture;

use std::any::Any;
use std::mem::MaybeUninit;
use std::time::{Duration, Instant};

use kernite_abi::Descriptor;

use self::gpu::Platform;
use self::gpu::compiler::Unit;
use self::gpu::graph::Executable;
use self::gpu::module::Module;
use self::gpu::vendor::Current;
use self::library::Handle;
use self::proved::Proved;
use self::texture::{OwnedArray, TextureArray, TextureRequest};
use crate::dim::Shape;
use crate::image::registry::{Compiled, IdMap};
use crate::{CachePreference, DeviceInfo, Error, ErrorKind, Resources, Result};

/// Every GPU vendor, in the order in which `Device::best` tries them.
pub const PLATFORMS: [&dyn Platform; 3] =
    [&cuda::CudaPlatform, &hip::HipPlatform, &opencl::OpenClPlatform];

/// The alignment of every allocation, on every device.
pub const MEMORY_ALIGN: usize = 256;

/// The number of one of a device's streams. A closed stream's number is given out again.
pub type StreamId = usize;

/// The stream that a device opens with.
pub const DEFAULT_STREAM: StreamId = 0;

/// An entry point that is ready to launch.
#[derive(Clone, Copy)]
pub struct EntryPoint {
    pub handle: Handle,
    pub resources: Resources,
    /// The limit on stacks that a launch must hold, or 0 if it needs none.
    pub stack_bytes: usize,
    /// The dynamic shared memory that the compiler takes for each thread of a kernel that uses none itself.
    pub thread_shared_bytes: usize,
}

/// A Rust kernel on one device, where it stays until the device closes.
pub struct LoadedImage {
    pub entry: EntryPoint,
    /// The faster entry points, or why there are none.
    pub proved: Result<Proved, &'static str>,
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
    pub thread_shared_bytes: usize,
    pub tag: u32,
    pub shape: Shape,
    /// The packed arguments.
    pub arguments: *const u8,
    pub reciprocals: kernite_abi::proof::Reciprocals,
}

/// One launch of any kernel.
pub enum Call<'a> {
    Rust(Launch),
    Foreign { entry: &'a EntryPoint, shape: Shape, parameters: &'a [*const u8], sizes: &'a [usize] },
}

impl Call<'_> {
    #[inline]
    pub fn stack_bytes(&self) -> usize {
        match self {
            Self::Rust(launch) => launch.stack_bytes,
            Self::Foreign { entry, .. } => entry.stack_bytes,
        }
    }

    #[inline]
    pub fn has_grid_barrier(&self) -> bool {
        matches!(self, Self::Rust(launch) if launch.compiled.is_some_and(Compiled::has_grid_barrier))
    }

    pub fn is_cooperative(&self) -> bool {
        let (Self::Rust(Launch { shape, .. }) | Self::Foreign { shape, .. }) = self;
        shape.is_cooperative
    }
}

/// A device's current value of one constant, from which kernels' own copies are refreshed.
pub struct ConstantValue {
    pub name: &'static str,
    /// A read of all of it.
    pub memory: Access,
    /// Counts the writes, from 1.
    pub version: u64,
    pub bindings: Vec<Binding>,
    pub _owner: Box<dyn Send + Sync>,
}

/// The constants that have been used on a device. The others have their initial value.
pub type ConstantValues = IdMap<ConstantValue>;

/// A buffer that a field of a constant holds.
pub struct Binding {
    pub offset: usize,
    /// What a kernel that reads the constant may do with the buffer.
    pub access: Access,
    pub holds_atomics: bool,
    pub _owner: Box<dyn Send + Sync>,
}

/// One operation of a graph.
pub enum Node<'a> {
    Launch(Call<'a>),
    Fill { to: Access, pattern: &'a [MaybeUninit<u8>] },
    Copy { to: Access, from: Access },
    CopyToArray { to: ArrayWrite, from: Access },
}

/// Where memory comes from.
#[derive(Clone, Copy, PartialEq)]
pub enum Placement {
    Device,
    /// The device's pool, in the order of a stream.
    Pool(StreamId),
    /// Page-locked memory of the host.
    Pinned,
    /// Pages that the driver moves to the side that uses them.
    Managed,
    /// Nowhere: someone else owns the memory at this address, and only its use is tracked.
    Tracked(usize),
    /// Likewise, while its owner's stream is adopted. That stream orders the owner's uses.
    #[cfg_attr(not(feature = "python"), expect(dead_code))]
    Borrowed(usize, StreamId),
}

impl Placement {
    pub fn is_reachable_by_host(self) -> bool {
        matches!(self, Self::Pinned | Self::Managed)
    }
}

/// Where managed pages can be.
#[derive(Clone, Copy)]
pub enum Side {
    Host,
    Device,
}

/// An allocation, which its holder must free.
pub struct RawAllocation {
    pub address: usize,
    pub bytes: usize,
    pub placement: Placement,
    /// Tells it from the other live allocations of its device.
    pub id: usize,
}

/// One operation's use of a part of a [`RawAllocation`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Access {
    /// The `id` of the allocation.
    pub allocation: usize,
    pub address: usize,
    pub bytes: usize,
    pub writes: bool,
    /// Whether a graph or a constant can use the allocation without borrowing it.
    pub retained: bool,
    /// Whether it is a buffer. Only there does an operation inherit the fault of a writer.
    pub is_buffer: bool,
}

impl Access {
    #[inline]
    pub fn end(&self) -> usize {
        self.address + self.bytes
    }

    /// Whether the two must not run at once.
    #[inline]
    pub fn conflicts_with(&self, other: &Self) -> bool {
        (self.writes || other.writes)
            && self.allocation == other.allocation
            && self.address.max(other.address) < self.end().min(other.end())
    }
}

/// A write of all of a texture's array, with the access that stands for it.
pub type ArrayWrite = (Access, TextureArray);

/// Matrices that the copy engine is to move in swizzled boxes. The first axis counts bytes.
pub struct TensorMapRequest {
    pub address: usize,
    pub sides: [usize; 3],
    pub pitch: usize,
    pub tile: [usize; 2],
}

/// An event, which its holder must destroy.
pub struct RawEvent {
    pub handle: Handle,
    pub stream: StreamId,
    /// For each stream, how many of its operations come before the point.
    pub clock: Vec<u64>,
    pub made: Instant,
}

/// The work that the host waits for.
#[derive(Clone, Copy)]
pub enum Work<'a> {
    All,
    Stream(StreamId),
    Before(&'a RawEvent),
    /// The work that conflicts with an access.
    Touching(Access),
}

/// A device's memory. Operations that conflict take effect in the order of the calls.
///
/// Each unsafe method needs live ranges of one size, not 0, that do not overlap.
pub trait Memory: Send + Sync {
    fn free_bytes(&self) -> Result<usize>;

    /// Notes that so many bytes are likely to be freed and asked for again.
    fn expect_scratch(&self, _bytes: usize) -> Result<()> {
        Ok(())
    }

    /// Allocates `bytes` with arbitrary contents. Only a tracked allocation can have none.
    fn allocate(&self, placement: Placement, bytes: usize) -> Result<RawAllocation>;

    /// Frees an allocation after the work that uses it. For a tracked one, waits for that work.
    unsafe fn free(&self, raw: &RawAllocation) -> Result<()>;

    /// Whether another library's graph uses the allocation. Nothing tells when that use ends.
    fn is_in_foreign_graph(&self, _: &RawAllocation) -> bool {
        false
    }

    /// Copies from the host, whose bytes may be reused on return.
    unsafe fn upload(&self, to: Access, from: *const u8) -> Result<()>;

    /// Copies to the host, whose bytes are there on return.
    unsafe fn download(&self, to: *mut u8, from: Access) -> Result<()>;

    /// Copies between two allocations.
    unsafe fn copy(&self, stream: StreamId, to: Access, from: Access) -> Result<()>;

    /// Copies from `source` and waits, or returns false if the two devices cannot do that directly.
    unsafe fn copy_from_peer(&self, _to: Access, _source: &dyn Any, _from: Access) -> Result<bool> {
        Ok(false)
    }

    /// Moves managed memory, if the two sides have memories of their own.
    unsafe fn prefetch(&self, _: StreamId, _range: Access, _to: Side) -> Result<()> {
        Ok(())
    }

    /// Makes an array for a texture, if the device's images use its texture units.
    fn create_array(&self, _: &TextureRequest<'_>) -> Result<Option<OwnedArray>> {
        Ok(None)
    }

    /// Like `upload`, to such an array.
    unsafe fn upload_to_array(&self, _to: ArrayWrite, _from: *const u8) -> Result<()> {
        unreachable!("the device makes no arrays")
    }

    /// Like `copy`, to such an array.
    unsafe fn copy_to_array(&self, _: StreamId, _to: ArrayWrite, _from: Access) -> Result<()> {
        unreachable!("the device makes no arrays")
    }

    /// Repeats `pattern`, which may have padding.
    unsafe fn fill(&self, stream: StreamId, to: Access, pattern: &[MaybeUninit<u8>]) -> Result<()>;
}

/// A device's streams and events. The defaults suit one whose work is done when each call returns.
pub trait Streams: Send + Sync {
    fn create_stream(&self) -> Result<StreamId> {
        Ok(DEFAULT_STREAM)
    }

    /// Gives up a stream that has been waited for.
    fn destroy_stream(&self, _: StreamId) {}

    /// Takes on another library's stream, which must be live until it is released.
    unsafe fn adopt_stream(&self, _: Handle) -> Result<StreamId> {
        Ok(DEFAULT_STREAM)
    }

    /// Gives that back, without a wait.
    fn release_stream(&self, _: StreamId) -> Result<()> {
        Ok(())
    }

    /// Whether another library's graph records the stream's work, which then does not run.
    fn is_captured(&self, _: StreamId) -> bool {
        false
    }

    /// Like `synchronize`, for every stream of every library.
    fn synchronize_all(&self) -> Result<()> {
        Ok(())
    }

    /// The vendor's own stream.
    fn handle(&self, _: StreamId) -> Handle {
        Handle::NULL
    }

    /// Counts as an operation of the stream whatever another library gave it or will give it.
    fn note_external(&self, _: StreamId, _: &[Access]) -> Result<()> {
        Ok(())
    }

    /// Waits for `work`, prints what its kernels printed, and returns a fault once.
    fn wait(&self, _work: Work<'_>) -> Result<()> {
        Ok(())
    }

    /// Waits for a stream, and leaves its fault and its printed lines for a later `wait`.
    fn synchronize(&self, _: StreamId) -> Result<()> {
        Ok(())
    }

    /// Records an event after `stream`'s work so far, or after every stream's.
    fn record_event(&self, stream: StreamId, _after_all: bool) -> Result<RawEvent> {
        Ok(RawEvent { handle: Handle::NULL, stream, clock: Vec::new(), made: Instant::now() })
    }

    /// Puts the stream's later work after the event.
    fn wait_event(&self, _: StreamId, _: &RawEvent) -> Result<()> {
        Ok(())
    }

    fn query_event(&self, _: &RawEvent) -> Result<bool> {
        Ok(true)
    }

    /// The time between two completed events, or 0 if `end` came first.
    fn elapsed_time(&self, start: &RawEvent, end: &RawEvent) -> Result<Duration> {
        Ok(end.made.saturating_duration_since(start.made))
    }

    /// The event must not be used again.
    unsafe fn destroy_event(&self, _: &RawEvent) -> Result<()> {
        Ok(())
    }
}

/// All the memory that a launch may use, which must be live, and the constants that it sees.
pub type Uses<'a> = (&'a [Access], &'a ConstantValues);

/// A device, as the host API sees it. The default methods are for one that has no context or image.
pub trait Driver: Memory + Streams + Any {
    fn info(&self) -> &DeviceInfo;

    /// Has this thread's calls to the vendor's libraries go to the device, if it is a GPU.
    fn current(&self) -> Result<Option<Current<'_>>> {
        Ok(None)
    }

    fn load(&self, name: &'static str, compiled: Option<&'static Compiled>) -> Result<LoadedImage>;

    /// Loads code that is not Rust's. It must be a whole ELF file or end with a NUL.
    unsafe fn load_module(&self, _code: &[u8]) -> Result<Module> {
        Err(needs_gpu())
    }

    /// Compiles and loads a source, if the driver itself is the compiler.
    fn build_module(&self, _: &Unit) -> Option<Result<Module>> {
        None
    }

    /// How many blocks of `threads` a multiprocessor holds at once, or 0 if any size will do.
    fn active_blocks(&self, _: &EntryPoint, _threads: usize, _shared: usize) -> Result<usize> {
        Ok(0)
    }

    /// The most blocks of `threads` that a cooperative launch can have.
    fn resident_blocks(&self, entry: &EntryPoint, threads: usize, shared: usize) -> Result<usize>;

    fn prefer_cache(&self, _: &EntryPoint, _: CachePreference) -> Result<()> {
        Ok(())
    }

    /// What tells the copy engine of the matrices, if the device has one.
    fn encode_tensor_map(&self, _: &TensorMapRequest) -> Result<[u64; 16]> {
        Ok([0; _])
    }

    /// Starts a kernel, whose arguments must be its own, packed for this device.
    unsafe fn launch(&self, stream: StreamId, call: &Call<'_>, uses: Uses<'_>) -> Result<()>;

    /// Runs a graph's `nodes` in order. A GPU instantiates them once for each stream, in `made`.
    unsafe fn launch_graph<'a>(
        &self,
        stream: StreamId,
        nodes: &mut dyn FnMut() -> Result<Vec<Node<'a>>>,
        made: &mut Vec<Executable>,
        uses: Uses<'_>,
    ) -> Result<()>;
}

/// Starts each of a graph's `nodes` by itself.
///
/// # Safety
///
/// As for the call that each node stands for.
unsafe fn start_each(
    driver: &dyn Driver,
    stream: StreamId,
    nodes: Vec<Node<'_>>,
    uses: Uses<'_>,
) -> Result<()> {
    // SAFETY: the caller vouches for each node.
    let outcomes = nodes.into_iter().map(|node| unsafe {
        match node {
            Node::Launch(call) => driver.launch(stream, &call, uses),
            Node::Fill { to, pattern } => driver.fill(stream, to, pattern),
            Node::Copy { to, from } => driver.copy(stream, to, from),
            Node::CopyToArray { to, from } => driver.copy_to_array(stream, to, from),
        }
    });
    // The launches after a fault still run.
    outcomes.collect::<Vec<_>>().into_iter().collect()
}

/// The error for code that is not Rust's on the CPU.
pub fn needs_gpu() -> Error {
    Error::new(ErrorKind::Unsupported, "a `Program` needs a GPU; the CPU runs only Rust")
}

/// The error for an allocation of `bytes` that `place` cannot hold.
pub fn out_of_memory(place: &str, bytes: u128) -> Error {
    let message = format!("out of memory: cannot allocate {bytes} bytes on {place}");
    Error::new(ErrorKind::OutOfMemory, message)
}
