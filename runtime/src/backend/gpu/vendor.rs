//! What a GPU vendor must supply.

use std::any::Any;
use std::ffi::c_int;
use std::ops::Deref;

use super::api::{Api, CAPTURE_MODE_RELAXED, ERROR_NOT_FOUND, ERROR_OUT_OF_MEMORY};
use super::compiler::{Compiler, Unit};
use super::device_node::DeviceNode;
use super::transfer::Transfer;
use crate::backend::EntryPoint;
use crate::backend::TensorMapRequest;
use crate::backend::library::Handle;
use crate::backend::texture::TextureUnits;
use crate::dim::Shape;
use crate::image::registry::Image;
use crate::{CachePreference, DeviceInfo, DeviceKind, Error, ErrorKind, Result};

/// A vendor's software on this machine.
pub trait Platform: Sync {
    fn kind(&self) -> DeviceKind;

    /// The number of GPUs, or why the driver cannot be used.
    fn count(&self) -> Result<usize>;

    /// How many of those `Device::list` shows.
    fn listed(&self) -> usize {
        self.count().unwrap_or(0)
    }

    /// Those that `Device::best` tries. One that is not there fails to open, and says why.
    fn candidates(&self) -> Vec<usize> {
        let count = match self.count() {
            Ok(0) => usize::from(self.device_node().is_locked()),
            Ok(count) => count,
            Err(_) => usize::from(self.suspects_gpu()),
        };
        (0..count).collect()
    }

    /// If there is no number, whether the machine seems to have a GPU all the same.
    fn suspects_gpu(&self) -> bool;

    /// Where to look for the cause if that number is 0.
    fn device_node(&self) -> DeviceNode<'static>;

    /// Describes a GPU that exists, without starting it.
    fn describe(&self, ordinal: usize) -> Result<DeviceInfo>;

    /// Starts a GPU that exists.
    fn open(&self, info: &DeviceInfo) -> Result<Box<dyn VendorContext>>;

    /// The C++ compiler, if `target` names one of this vendor's architectures.
    fn compiler(&self, target: &str) -> Option<Result<&'static Compiler>>;
}

/// A GPU's context. Every method but `make_current` needs `make_current` first, on the same thread.
pub trait VendorContext: Any + Send + Sync {
    fn facts(&self) -> Facts;

    /// Makes this the GPU that the calling thread's driver calls go to, and returns what it displaces.
    fn make_current(&self) -> Result<Option<usize>>;

    /// Gives the thread back what `make_current` displaced.
    fn restore(&self, displaced: usize);

    /// The error for a call that returned `status`, which is not 0.
    fn error(&self, function: &str, status: c_int) -> Error;

    fn has_memory_pool(&self) -> Result<bool>;

    /// Whether it can promise that several blocks are resident at once.
    fn has_cooperative_launches(&self) -> Result<bool> {
        Ok(false)
    }

    /// Whether it has managed memory that the host can use while kernels run.
    fn has_managed_memory(&self) -> Result<bool> {
        Ok(false)
    }

    /// Makes new managed memory behave as other buffers do.
    ///
    /// # Safety
    ///
    /// The range must be such an allocation.
    unsafe fn prepare_managed(&self, _address: usize, _bytes: usize) -> Result<()> {
        Ok(())
    }

    /// What tells the copy engine of the matrices, if the GPU has one.
    fn encode_tensor_map(&self, _: &TensorMapRequest) -> Result<[u64; 16]> {
        Ok([0; _])
    }

    /// `Some` for the vendor whose images sample with texture units.
    fn texture_units(&self) -> Option<&dyn TextureUnits> {
        None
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
        source: (&dyn VendorContext, usize),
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

    /// Compiles a source to a module, if the driver itself is the compiler.
    fn build(&self, _: &Unit) -> Option<Result<Handle>> {
        None
    }

    /// Gives the size of each argument of a foreign function's next launch, if the driver must be told.
    ///
    /// # Safety
    ///
    /// The function must be loaded.
    unsafe fn expect_arguments(&self, _function: Handle, _sizes: &[usize]) -> Result<()> {
        Ok(())
    }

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

/// What holds for all of a vendor's GPUs.
pub struct Facts {
    pub api: &'static Api,
    /// Whether a launch from a thread on which the context is not current is either right or refused.
    pub checks_launches: bool,
    /// What pinned memory needs beside the flags that all vendors share.
    pub pinned_flags: u32,
    /// What makes an event show the host what earlier work wrote to pinned memory.
    pub event_flags: u32,
}

/// A node in the forms that drivers have.
pub enum GraphNode {
    /// A function, and the address of each of its parameters.
    Launch(Handle, Shape, *const *const u8),
    Transfer(Transfer),
}

/// A context that is current on this thread. Dropping it restores the one from before.
pub struct Current<'a> {
    vendor: &'a dyn VendorContext,
    displaced: Option<usize>,
    displaced_capture_mode: Option<c_int>,
}

impl<'a> Current<'a> {
    pub fn new(vendor: &'a dyn VendorContext) -> Result<Self> {
        Ok(Self { vendor, displaced: vendor.make_current()?, displaced_capture_mode: None })
    }

    /// Also lets the thread allocate and wait, which would otherwise end other libraries' captures.
    pub fn beside_captures(mut self) -> Result<Self> {
        self.displaced_capture_mode = Some(self.exchange_capture_mode(CAPTURE_MODE_RELAXED)?);
        Ok(self)
    }

    fn exchange_capture_mode(&self, mut mode: c_int) -> Result<c_int> {
        let exchange = &self.vendor.facts().api.exchange_capture_mode;
        // SAFETY: the pointer is valid.
        match unsafe { (exchange.function)(&mut mode) } {
            0 => Ok(mode),
            status => Err(self.vendor.error(exchange.name, status)),
        }
    }
}

impl Current<'_> {
    /// The texture units that have made an array.
    pub fn array_units(&self) -> &dyn TextureUnits {
        self.texture_units().expect("only a vendor with texture units makes arrays")
    }
}

impl Deref for Current<'_> {
    type Target = dyn VendorContext;

    fn deref(&self) -> &dyn VendorContext {
        self.vendor
    }
}

impl Drop for Current<'_> {
    fn drop(&mut self) {
        if let Some(mode) = self.displaced_capture_mode {
            let _ = self.exchange_capture_mode(mode);
        }
        self.displaced.into_iter().for_each(|displaced| self.vendor.restore(displaced));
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
pub fn downcast<V: VendorContext>(vendor: &dyn VendorContext) -> Option<&V> {
    (vendor as &dyn Any).downcast_ref()
}
