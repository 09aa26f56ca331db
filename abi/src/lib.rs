//! What Kernite's runtime and its code generator agree on. Not a public interface.
//!
//! The runtime puts these records into the user's crate as constants, and the code generator
//! reads them back out of that crate's bitcode, at the offsets that these definitions give.
//!
//! A GPU entry point takes, in order: the mailbox's address, the kernel's tag (`u32`), the bytes of
//! dynamic shared memory (`u32`), the threads of the grid (`u64`), the address of each buffer that
//! it uses, and the packed arguments, unless they are empty. A proved one may then take its
//! [reciprocals](proof::Reciprocals).

#![no_std]

// Here, as this crate is among the first to be built, for the host and for the target.
#[cfg(not(all(
    target_os = "linux",
    any(target_arch = "x86_64", target_arch = "aarch64"),
    target_pointer_width = "64",
    target_endian = "little"
)))]
compile_error!(
    "Kernite builds and runs only on Linux on x86-64 and AArch64. Windows and macOS are not supported yet"
);

extern crate alloc;

use core::any::TypeId;

pub mod amd;
pub mod host_image;
mod interval;
mod intrinsics;
mod native;
pub mod proof;
pub mod spirv;
mod switch;

pub use intrinsics::{Caller, INTRINSIC_MARKER, Intrinsics, UNKNOWN_ORDER, intrinsic};
pub use native::{Language, Native, SM_90A, Vendor, target_code};
pub use switch::parse_switch;

/// Sixteen bytes that open a record, so that it can be found among a crate's constants.
pub type Marker = [u8; 16];

/// Opens each [`Descriptor`].
pub const KERNEL_MARKER: Marker = *b"\xffkernite:kernel\xfe";

/// Opens each [`ConstantHeader`].
pub const CONSTANT_MARKER: Marker = *b"\xffkernite:consts\xfe";

/// Opens each [`Declaration`].
pub const DECLARATION_MARKER: Marker = *b"\xffkernite:layout\xfe";

/// The symbol of an image's `n`th constant is this prefix followed by `n`.
pub const CONSTANT_SYMBOL_PREFIX: &str = "kernite_constant_";

/// The most threads that a block can have, on every device.
pub const MAX_BLOCK_THREADS: usize = 1024;

/// The largest block along each axis, on every device.
pub const MAX_BLOCK_DIM: [usize; 3] = [1024, 1024, 64];

/// The largest grid along each axis, in blocks, on every device.
pub const MAX_GRID_DIM: [usize; 3] = [(1 << 31) - 1, 65535, 65535];

/// The most blocks that a cluster can have, on every device that has clusters.
pub const MAX_CLUSTER_BLOCKS: usize = 8;

/// Why a kernel with clusters has no image for a target.
pub const NO_CLUSTERS: &str =
    "it asks for clusters of blocks, which only the CPU device and images for sm_90 or later have";

/// The most bytes that an entry point's parameters can take, on every GPU.
pub const MAX_PARAMETER_BYTES: usize = 32_764;

/// The most that a driver for CUDA 12.0 takes. An image with more is in PTX 8.1 or later.
pub const SMALL_PARAMETER_BYTES: usize = 4096;

/// The alignment of dynamic shared memory.
pub const DYNAMIC_SHARED_ALIGN: usize = 32;

/// The stack that recursion may use when the kernel does not say.
pub const DEFAULT_RECURSION_BYTES: usize = 8192;

/// How far past the mailbox's address the `u64` of a grid's barrier is. A launch finds it zero.
pub const GRID_BARRIER_OFFSET: usize = (1 << 20) + 128;

/// The bits that say what a kernel does with atomics, and how else its threads meet.
pub mod atomics {
    /// It has an atomic operation or a fence. Printing takes one.
    pub const ANY: u8 = 1;
    /// It has an ordering or a fence that releases.
    pub const RELEASE: u8 = 2;
    /// The checker must see them, as they can race, order `Slot`s, or be waited on.
    pub const WATCHED: u8 = 4;
    /// One may be atomic within its block only.
    pub const SCOPED: u8 = 8;
    /// It has a barrier of the whole grid.
    pub const GRID_BARRIER: u8 = 16;
    /// It has a barrier among some lanes of a warp.
    pub const GROUP_BARRIER: u8 = 32;
    /// It asks which lanes are active, which only its host image can tell the CPU.
    pub const ACTIVE_LANES: u8 = 64;
}

/// One instance of a kernel.
#[repr(C)]
#[derive(Debug)]
pub struct Descriptor {
    /// Always [`KERNEL_MARKER`].
    pub marker: Marker,
    /// Tells this instance from every other in the program.
    pub id: TypeId,
    /// Returns the kernel's path, with its generic arguments.
    pub name: fn() -> &'static str,
    /// Runs one thread, given the packed arguments.
    pub entry: unsafe fn(arguments: *const u8),
    /// Records a fault at a site and ends the thread. Only GPUs run it.
    pub fault: unsafe fn(site: u32) -> !,
    /// Takes the kernel's closures, so that full debug info describes their captures. Never called.
    pub closures: *const (),
    /// The bytes that the kernel's closures capture.
    pub captured_bytes: usize,
    /// The size of the packed arguments.
    pub argument_bytes: usize,
    /// The alignment of the packed arguments.
    pub argument_align: usize,
    /// Describes the parameters.
    pub signature: Fingerprint,
    /// Tells the macro that defined the kernel from all others, so that it can show the errors.
    pub definition: u64,
    /// The kernel's function, as it is written. Kernite's own kernels have none.
    pub source: &'static str,
    /// What the attribute asked for.
    pub options: Options,
    /// Runs many threads, with `entry` inlined into a loop. Only the CPU runs it.
    pub entry_loop: unsafe fn(arguments: *const u8),
    /// Makes a linker take the images with the kernel. Never called.
    pub anchor: fn(),
}

// SAFETY: `closures` points to a function, and the other fields are `Sync`.
unsafe impl Sync for Descriptor {}

/// The arguments of `#[kernel(..)]`.
#[repr(C)]
#[derive(Debug, Clone, Copy)]
pub struct Options {
    /// The only block shape that the kernel accepts, or zeros if it accepts any.
    pub block: [usize; 3],
    /// The blocks that a multiprocessor should have registers for, or 0.
    pub min_blocks: usize,
    /// The blocks of a cluster.
    pub cluster: usize,
    /// The stack that recursion may use.
    pub recursion_bytes: usize,
    /// Whether multiplies and adds must not fuse.
    pub exact: bool,
    /// Whether the hardware's approximations may stand in for `f32` functions.
    pub fast_math: bool,
}

/// Opens each `#[constant]` static. The initial value follows it.
#[repr(C)]
#[derive(Debug)]
pub struct ConstantHeader {
    /// Always [`CONSTANT_MARKER`].
    pub marker: Marker,
    /// The value's identity and layout.
    pub allocation: Allocation,
    /// The distance from this header to the initial value.
    pub initial_offset: usize,
}

/// A constant, or one `shared!` allocation.
#[repr(C)]
#[derive(Debug, Clone, Copy)]
pub struct Allocation {
    /// Tells this allocation from every other in the program.
    pub id: TypeId,
    /// Its size in bytes.
    pub size: usize,
    /// Its alignment in bytes.
    pub align: usize,
}

/// A type or a constant whose layout the host and the images must agree on.
#[repr(C)]
#[derive(Debug)]
pub struct Declaration {
    /// Always [`DECLARATION_MARKER`].
    pub marker: Marker,
    /// Its name, for the error.
    pub name: &'static str,
    /// What decides its layout.
    pub fingerprint: Fingerprint,
}

/// What decides a layout. Two compilations that give equal ones agree on that layout.
#[repr(C)]
#[derive(Debug, Clone, Copy)]
pub struct Fingerprint {
    /// The tuple of the types of the parts.
    pub types: TypeId,
    /// A hash of what else matters, such as the names and the order of the parts.
    pub digest: u64,
    /// The size of the whole.
    pub size: usize,
    /// The alignment of the whole.
    pub align: usize,
}

/// A [`Fingerprint`] as the code generator sees it.
pub type FingerprintBytes = [u8; 40];

impl Fingerprint {
    /// The bytes that it has in a constant.
    pub fn to_bytes(self) -> FingerprintBytes {
        // SAFETY: at run time its fields are numbers, with no padding between them.
        unsafe { core::mem::transmute(self) }
    }
}

/// A `TypeId` as the code generator sees it.
pub type IdBytes = [u8; 16];

/// The bytes that `id` has in a constant.
pub fn id_bytes(id: TypeId) -> IdBytes {
    // SAFETY: at run time a `TypeId` is a 128-bit hash, with no padding.
    unsafe { core::mem::transmute(id) }
}
