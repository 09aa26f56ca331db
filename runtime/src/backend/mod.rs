//! The devices, behind one trait.

pub mod cpu;
pub mod cuda;
pub mod gpu;

use std::time::Duration;

use kernite_abi::Descriptor;

use crate::host::masters::Masters;
use crate::host::registry::Compiled;
use crate::{DeviceKind, Error, ErrorKind, Result};

/// The alignment of every allocation, on every device.
pub const MEMORY_ALIGN: usize = 256;

/// What does not change about a device.
pub struct Properties {
    pub name: String,
    pub kind: DeviceKind,
    pub max_shared_bytes: usize,
}

/// A grid that is not empty and is within the limits of every device.
#[derive(Clone, Copy)]
pub struct Shape {
    pub blocks: [u32; 3],
    pub threads: [u32; 3],
    /// The dynamic shared memory of each block.
    pub shared_bytes: usize,
}

/// One launch.
pub struct Launch {
    pub name: &'static str,
    pub descriptor: &'static Descriptor,
    /// `None` if the kernel can only run on the CPU.
    pub compiled: Option<&'static Compiled>,
    pub shape: Shape,
    /// The packed arguments.
    pub arguments: *const u8,
}

/// A device's memory. Operations take effect in the order of the calls.
///
/// Each unsafe method needs ranges that are live, that do not overlap, and that no other host
/// thread is writing. They may be empty.
pub trait Memory: Send + Sync {
    /// Allocates `bytes`, which is not 0, with arbitrary contents.
    fn allocate(&self, bytes: usize) -> Result<usize>;

    /// Frees an allocation once the work that was already given is done.
    unsafe fn free(&self, address: usize, bytes: usize);

    /// Copies from the host, whose bytes may be reused on return.
    unsafe fn upload(&self, to: usize, from: *const u8, bytes: usize) -> Result<()>;

    /// Copies to the host, whose bytes are there on return.
    unsafe fn download(&self, to: *mut u8, from: usize, bytes: usize) -> Result<()>;

    /// Copies within the device.
    unsafe fn copy(&self, to: usize, from: usize, bytes: usize) -> Result<()>;

    /// Writes zeros.
    unsafe fn zero(&self, to: usize, bytes: usize) -> Result<()>;
}

/// A device.
pub trait Backend: Send + Sync {
    fn properties(&self) -> &Properties;

    fn memory(&self) -> &dyn Memory;

    /// Starts a kernel, which sees the constants as `masters` has them.
    ///
    /// # Safety
    ///
    /// The arguments must be the kernel's, packed for this device.
    unsafe fn launch(&self, launch: &Launch, masters: &mut Masters) -> Result<()>;

    /// Waits for all work, prints what kernels printed, and returns a fault once.
    fn wait(&self) -> Result<()>;

    /// The device's time from before the work that `work` gives it until after.
    fn time(&self, work: &mut dyn FnMut() -> Result<()>) -> Result<Duration>;
}

/// The error for an allocation of `bytes` that `place` cannot hold.
pub fn out_of_memory(place: &str, bytes: u128) -> Error {
    let message = format!("out of memory: cannot allocate {bytes} bytes on {place}");
    Error::new(ErrorKind::OutOfMemory, message)
}
