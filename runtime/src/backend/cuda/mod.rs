//! NVIDIA GPUs, through the [driver API](https://docs.nvidia.com/cuda/cuda-driver-api/).

mod call;
mod memory;
mod module;

use std::ffi::{CStr, c_int, c_void};
use std::ptr::null_mut;
use std::time::Duration;

use cudarc::driver::sys::{self, CUdevice_attribute as Attribute};

use self::call::call;
use self::module::Module;
use super::gpu::Driver;
use super::{Properties, Shape};
use crate::host::registry::{Compiled, Image};
use crate::{DeviceKind, Error, ErrorKind, Result};

/// One stream on the primary context of one GPU.
pub struct Cuda {
    context: Context,
    stream: sys::CUstream,
    /// The compute capability, as in `sm_90`.
    capability: u32,
    target: String,
    properties: Properties,
}

// SAFETY: the driver's handles may be used from any thread.
unsafe impl Send for Cuda {}
// SAFETY: the driver synchronises calls on one handle.
unsafe impl Sync for Cuda {}

/// One reference to a GPU's primary context.
struct Context {
    device: sys::CUdevice,
    handle: sys::CUcontext,
}

impl Context {
    /// Makes this the context of the calling thread, as each call that uses it needs.
    fn enter(&self) -> Result<()> {
        // SAFETY: the context is retained.
        unsafe { call!(cuCtxSetCurrent(self.handle)) }
    }

    fn attribute(&self, attribute: Attribute) -> Result<u32> {
        let mut value = 0;
        // SAFETY: the device exists, and the pointer is valid.
        unsafe { call!(cuDeviceGetAttribute(&mut value, attribute, self.device))? };
        Ok(value as u32)
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: this gives up the one reference that this value holds.
        let _ = unsafe { call!(cuDevicePrimaryCtxRelease_v2(self.device)) };
    }
}

impl Cuda {
    /// The number of GPUs, or why CUDA cannot be used.
    pub fn count() -> Result<usize> {
        let absent = |why| Error::new(ErrorKind::NoDevice, format!("CUDA is unavailable: {why}"));
        // SAFETY: loading the driver's library has no precondition. cudarc panics without it.
        if !unsafe { sys::is_culib_present() } {
            return Err(absent("the NVIDIA driver's libcuda.so was not found".to_owned()));
        }
        let mut count = 0;
        // SAFETY: the pointer is valid.
        let counted =
            unsafe { call!(cuInit(0)).and_then(|()| call!(cuDeviceGetCount(&mut count))) };
        counted.map_err(|error| absent(error.to_string()))?;
        Ok(count as usize)
    }

    pub fn open(ordinal: usize) -> Result<Self> {
        let count = Self::count()?;
        if ordinal >= count {
            let message = format!("there is no CUDA device {ordinal}; the machine has {count}");
            return Err(Error::new(ErrorKind::NoDevice, message));
        }
        let (mut device, mut handle, mut name) = (0, null_mut(), [0_u8; 256]);
        // SAFETY: the ordinal is in range, and the pointers are valid.
        unsafe {
            call!(cuDeviceGet(&mut device, ordinal as c_int))?;
            call!(cuDeviceGetName(name.as_mut_ptr().cast(), name.len() as c_int - 1, device))?;
            call!(cuDevicePrimaryCtxRetain(&mut handle, device))?;
        }
        let context = Context { device, handle };
        let major = context.attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
        let minor = context.attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
        let shared = Attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN;
        let properties = Properties {
            name: call::text(&name),
            kind: DeviceKind::Cuda,
            max_shared_bytes: context.attribute(shared)? as usize,
        };

        context.enter()?;
        let mut stream = null_mut();
        let flags = sys::CUstream_flags::CU_STREAM_NON_BLOCKING as u32;
        // SAFETY: the context is current, and the pointer is valid.
        unsafe { call!(cuStreamCreate(&mut stream, flags))? };
        let capability = major * 10 + minor;
        Ok(Self { context, stream, capability, target: format!("sm_{capability}"), properties })
    }

    fn record(&self) -> Result<Event> {
        self.context.enter()?;
        let mut handle = null_mut();
        // SAFETY: the context is current, and the handles are live.
        unsafe {
            call!(cuEventCreate(&mut handle, 0))?;
            let event = Event(handle);
            call!(cuEventRecord(event.0, self.stream))?;
            Ok(event)
        }
    }
}

impl Drop for Cuda {
    fn drop(&mut self) {
        // SAFETY: the stream is not used again.
        let _ =
            self.context.enter().and_then(|()| unsafe { call!(cuStreamDestroy_v2(self.stream)) });
    }
}

struct Event(sys::CUevent);

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: the event is not used again.
        let _ = unsafe { call!(cuEventDestroy_v2(self.0)) };
    }
}

impl Driver for Cuda {
    type Kernel = Module;

    fn properties(&self) -> &Properties {
        &self.properties
    }

    fn target(&self) -> &str {
        &self.target
    }

    fn choose(&self, images: &'static [Image]) -> Option<&'static Image> {
        // PTX runs on its own architecture and on every later one.
        let runnable = images.iter().filter_map(|image| {
            let capability: u32 = image.target.strip_prefix("sm_")?.parse().ok()?;
            (capability <= self.capability).then_some((capability, image))
        });
        runnable.max_by_key(|&(capability, _)| capability).map(|(_, image)| image)
    }

    fn load(&self, image: &Image, kernel: &Compiled) -> Result<Module> {
        self.context.enter()?;
        Module::load(image, kernel, self.properties.max_shared_bytes)
    }

    fn variable(&self, kernel: &Module, symbol: &CStr) -> Result<usize> {
        self.context.enter()?;
        kernel.variable(symbol)
    }

    unsafe fn launch(
        &self,
        name: &str,
        kernel: &Module,
        shape: Shape,
        parameters: *mut *mut c_void,
    ) -> Result<()> {
        self.context.enter()?;
        // SAFETY: the context is current, and the caller vouches for the parameters.
        unsafe { kernel.launch(name, self.stream, shape, parameters) }
    }

    fn synchronize(&self) -> Result<()> {
        self.context.enter()?;
        // SAFETY: the stream is live.
        unsafe { call!(cuStreamSynchronize(self.stream)) }
    }

    fn time(&self, work: &mut dyn FnMut() -> Result<()>) -> Result<Duration> {
        let start = self.record()?;
        work()?;
        let end = self.record()?;
        let mut milliseconds = 0.0;
        // SAFETY: both events were recorded, and the pointer is valid.
        unsafe {
            call!(cuEventSynchronize(end.0))?;
            call!(cuEventElapsedTime(&mut milliseconds, start.0, end.0))?;
        }
        Ok(Duration::from_secs_f64(f64::from(milliseconds).max(0.0) / 1e3))
    }
}
