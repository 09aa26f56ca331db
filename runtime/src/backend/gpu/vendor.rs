//! What a GPU vendor must supply.

use std::any::Any;
use std::ffi::c_int;
use std::ops::Deref;

use super::api::{Api, ERROR_NOT_FOUND, ERROR_OUT_OF_MEMORY};
use super::compiler::Compiler;
use super::device_node::Gateway;
use super::transfer::Transfer;
use crate::backend::EntryPoint;
use crate::backend::library::Handle;
use crate::dim::Shape;
use crate::image::registry::Image;
use crate::{CachePreference, DeviceInfo, DeviceKind, Error, ErrorKind, Result};

/// A vendor's software on this machine.
pub trait Platform: Sync {
    fn kind(&self) -> DeviceKind;

    /// The number of GPUs, or why the driver cannot be used.
    fn count(&self) -> Result<usize>;

    /// If there is no such number, whether the machine seems to have a GPU all the same.
    fn suspects_gpu(&self) -> bool;

    /// Where to look for the cause if that number is 0.
    fn gateway(&self) -> Gateway<'static>;

    /// Describes a GPU that exists, without starting it.
    fn describe(&self, ordinal: usize) -> Result<DeviceInfo>;

    /// Starts a GPU that exists.
    fn open(&self, info: &DeviceInfo) -> Result<Box<dyn Vendor>>;

    /// The C++ compiler, if `target` names one of this vendor's architectures.
    fn compiler(&self, target: &str) -> Option<Result<&'static Compiler>>;
}

/// One GPU. Every method but `enter` needs `enter` to have been called on the same thread.
pub trait Vendor: Any + Send + Sync {
    fn api(&self) -> &'static Api;

    /// Makes this the GPU that the calling thread's driver calls go to, and returns what it displaces.
    fn enter(&self) -> Result<Option<usize>>;

    /// Gives the thread back what `enter` displaced.
    fn leave(&self, displaced: usize);

    /// Whether a launch from a thread that has not entered is either right or refused.
    fn checks_launches(&self) -> bool;

    /// The error for a call that returned `status`, which is not 0.
    fn error(&self, function: &str, status: c_int) -> Error;

    fn has_memory_pool(&self) -> Result<bool>;

    /// The flags that pinned memory needs beside those that all vendors share.
    fn pinned_flags(&self) -> u32 {
        0
    }

    /// The flags that make an event show the host what earlier work wrote to pinned memory.
    fn event_flags(&self) -> u32 {
        0
    }

    /// Makes a stream that lasts as long as this value, and does not wait for the null stream.
    fn create_stream(&self) -> Result<Handle>;

    /// Copies in any direction.
    ///
    /// # Safety
    ///
    /// The ranges must be live until the copy is done, and must not overlap.
    unsafe fn copy(&self, to: usize, from: usize, bytes: usize, stream: Handle) -> Result<()>;

    /// Copies from `source`, a GPU of the same vendor.
    ///
    /// # Safety
    ///
    /// As for `copy`.
    unsafe fn copy_from_peer(
        &self,
        to: usize,
        source: (&dyn Vendor, usize),
        bytes: usize,
        stream: Handle,
    ) -> Result<()>;

    /// The best of `images` that this GPU can run.
    fn choose(&self, images: &'static [Image]) -> Option<&'static Image>;

    /// Loads a module.
    ///
    /// # Safety
    ///
    /// `code` must be a whole ELF file or end with a NUL, and must outlast the module.
    unsafe fn load(&self, code: &[u8]) -> Result<Handle>;

    /// The limit on stacks that a kernel whose stack has `bytes` must hold while it runs, or 0.
    fn stack_limit(&self, bytes: usize, recurses: bool) -> Result<usize>;

    /// Lets a loaded function have up to `bytes` of dynamic shared memory, if it must ask.
    fn allow_dynamic_shared(&self, _: &EntryPoint, _bytes: usize) -> Result<()> {
        Ok(())
    }

    fn prefer_cache(&self, _: &EntryPoint, _: CachePreference) -> Result<()> {
        Ok(())
    }

    /// Adds `node` to `graph`, after the nodes `after`.
    ///
    /// # Safety
    ///
    /// The handles must be live, and the node valid whenever the graph runs.
    unsafe fn add_node(&self, graph: Handle, after: &[Handle], node: GraphNode) -> Result<Handle>;
}

/// A node in the forms that drivers have.
pub enum GraphNode {
    /// A function, and the address of each of its parameters.
    Launch(Handle, Shape, *const *const u8),
    Transfer(Transfer),
}

/// A vendor that is ready for calls from this thread. Other libraries get the thread back afterwards.
pub struct Entered<'a> {
    vendor: &'a dyn Vendor,
    displaced: Option<usize>,
}

impl<'a> Entered<'a> {
    pub fn new(vendor: &'a dyn Vendor) -> Result<Self> {
        Ok(Self { vendor, displaced: vendor.enter()? })
    }
}

impl Deref for Entered<'_> {
    type Target = dyn Vendor;

    fn deref(&self) -> &dyn Vendor {
        self.vendor
    }
}

impl Drop for Entered<'_> {
    fn drop(&mut self) {
        self.displaced.into_iter().for_each(|displaced| self.vendor.leave(displaced));
    }
}

/// The error for a driver call that returned `status`, which the driver calls `description`.
pub fn driver_error(function: &str, status: c_int, description: &str) -> Error {
    let kind = match status {
        ERROR_OUT_OF_MEMORY => ErrorKind::OutOfMemory,
        ERROR_NOT_FOUND => ErrorKind::NotFound,
        _ => ErrorKind::Driver,
    };
    Error::new(kind, format!("{function} failed: {description} (error {status})"))
}

/// `vendor` as the type that the caller knows it to have.
pub fn downcast<V: Vendor>(vendor: &dyn Vendor) -> Option<&V> {
    (vendor as &dyn Any).downcast_ref()
}
