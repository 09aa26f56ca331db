//! AMD GPUs, through [HIP](https://rocm.docs.amd.com/projects/HIP/).

mod api;
mod hiprtc;

use std::ffi::c_int;

use parking_lot::Mutex;

use self::api::{FillNode, HipApi, LaunchNode, Properties, api, call};
use super::gpu::compiler::Compiler;
use super::gpu::device_node::DeviceNode;
use super::gpu::transfer::Transfer;
use super::gpu::vendor::{Current, Facts, GraphNode, Platform, VendorContext, downcast};
use super::library::{Handle, Location, text};
use super::switch;
use crate::dim::Shape;
use crate::image::registry::Image;
use crate::{DeviceInfo, DeviceKind, Error, ErrorKind, Result};

/// Where ROCm keeps the library that has one of `names`.
fn in_rocm(names: &'static [&'static str]) -> Location {
    let root_variables = &["ROCM_PATH", "HIP_PATH"];
    Location { product: "ROCm 6.1 or later", names, root_variables, default_root: "/opt/rocm" }
}

/// The most stack that a kernel which recurses can have before ROCm 6.4.
const EARLY_STACK_BYTES: usize = 16 << 10;

pub struct HipPlatform;

impl Platform for HipPlatform {
    fn kind(&self) -> DeviceKind {
        DeviceKind::Hip
    }

    fn count(&self) -> Result<usize> {
        let (api, mut count) = (api()?, 0);
        // SAFETY: the pointer is valid.
        let counted = unsafe {
            match (api.init.function)(0) {
                0 => call!(api, device_count(&mut count)),
                api::ERROR_NO_DEVICE | api::ERROR_INVALID_DEVICE => Ok(()),
                status => Err(api.error(api.init.name, status)),
            }
        };
        counted.map_err(api::unavailable)?;
        // ROCm 6.0 crashes on a kernel that has dynamic shared memory.
        if count > 0
            && let release @ (major, minor) = api.release()?
            && release < (6, 1)
        {
            return Err(api::unavailable(format_args!(
                "this is ROCm {major}.{minor}; install 6.1 or later"
            )));
        }
        Ok(count as usize)
    }

    /// Many machines have a Radeon for their screen and no ROCm, and expect the CPU.
    fn suspects_gpu(&self) -> bool {
        api().is_ok() || self.device_node().shows_gpu() && api::location().is_installed()
    }

    fn device_node(&self) -> DeviceNode<'static> {
        DeviceNode {
            variables: &["HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"],
            path: "/dev/kfd",
            remedy: "load the amdgpu kernel module, or give a container /dev/kfd and /dev/dri",
            wsl_remedy: "install AMD's driver for Windows, and a ROCm that is built for WSL",
        }
    }

    fn describe(&self, ordinal: usize) -> Result<DeviceInfo> {
        let api = api()?;
        // SAFETY: zeros are valid properties, and the pointer is valid.
        let properties = unsafe {
            let mut properties: Properties = std::mem::zeroed();
            call!(api, properties(&mut properties, ordinal as c_int))?;
            properties
        };
        // What follows a colon are settings, and an image that names none runs under any.
        let architecture = text(&properties.architecture);
        let target = architecture.split(':').next().unwrap_or_default().to_owned();
        let get = |name| attribute(api, ordinal as c_int, name);
        Ok(DeviceInfo {
            kind: DeviceKind::Hip,
            ordinal,
            name: Some(text(&properties.name))
                .filter(|name| !name.is_empty())
                .unwrap_or(architecture),
            target,
            total_bytes: properties.total_bytes,
            multiprocessors: get(api::ATTRIBUTE_MULTIPROCESSORS)?,
            warp_size: get(api::ATTRIBUTE_WARP_SIZE)?,
            max_shared_bytes: get(api::ATTRIBUTE_SHARED_BYTES)?,
            // A dispatch counts threads in 32 bits, and HIP does not always check.
            max_axis_threads: u32::MAX.into(),
            is_checker: false,
        })
    }

    fn open(&self, info: &DeviceInfo) -> Result<Box<dyn VendorContext>> {
        let (device, target) = (info.ordinal as c_int, info.target.clone());
        Ok(Box::new(Hip { api: api()?, device, target, streams: Mutex::default() }))
    }

    fn compiler(&self, target: &str) -> Option<Result<&'static Compiler>> {
        target.starts_with("gfx").then(hiprtc::compiler)
    }
}

fn attribute(api: &HipApi, device: c_int, attribute: c_int) -> Result<usize> {
    let mut value = 0;
    // SAFETY: the pointer is valid.
    unsafe { call!(api, attribute(&mut value, attribute, device))? };
    Ok(value as usize)
}

struct Hip {
    api: &'static HipApi,
    device: c_int,
    target: String,
    streams: Mutex<Vec<Handle>>,
}

impl VendorContext for Hip {
    fn facts(&self) -> Facts {
        Facts {
            api: &self.api.common,
            checks_launches: false,
            // The images' atomic additions of floats do nothing in fine-grained memory.
            pinned_flags: api::PINNED_COARSE_GRAINED,
            // By default an event need not flush coarse-grained memory past the GPU's own caches.
            event_flags: api::EVENT_RELEASE_TO_SYSTEM,
        }
    }

    fn make_current(&self) -> Result<Option<usize>> {
        let mut current = 0;
        // SAFETY: the pointer is valid.
        unsafe {
            call!(self.api, device(&mut current))?;
            if current == self.device {
                return Ok(None);
            }
            call!(self.api, set_device(self.device)).map(|()| Some(current as usize))
        }
    }

    fn restore(&self, displaced: usize) {
        // SAFETY: the call takes no pointer.
        let _ = unsafe { call!(self.api, set_device(displaced as c_int)) };
    }

    fn error(&self, function: &str, status: c_int) -> Error {
        self.api.error(function, status)
    }

    /// Memory from the pool has been corrupted on Radeon cards, and under ROCm 7.2:
    /// ROCm/rocm-systems#10943 and #11693.
    fn has_memory_pool(&self) -> Result<bool> {
        let is_wanted = switch::is_on("KERNITE_HIP_POOL", false)?;
        Ok(is_wanted && attribute(self.api, self.device, api::ATTRIBUTE_MEMORY_POOLS)? != 0)
    }

    fn has_cooperative_launches(&self) -> Result<bool> {
        Ok(attribute(self.api, self.device, api::ATTRIBUTE_COOPERATIVE_LAUNCH)? != 0)
    }

    fn has_managed_memory(&self) -> Result<bool> {
        Ok(attribute(self.api, self.device, api::ATTRIBUTE_CONCURRENT_MANAGED)? != 0)
    }

    /// The images' atomic additions of floats do nothing in fine-grained memory.
    unsafe fn prepare_managed(&self, address: usize, bytes: usize) -> Result<()> {
        // SAFETY: the caller vouches for the range.
        unsafe { call!(self.api, advise(address, bytes, api::ADVICE_COARSE_GRAINED, self.device)) }
    }

    fn create_stream(&self) -> Result<Handle> {
        let mut stream = Handle::NULL;
        // SAFETY: the pointer is valid.
        unsafe { call!(self.api, stream_create(&mut stream, api::STREAM_NON_BLOCKING))? };
        self.streams.lock().push(stream);
        Ok(stream)
    }

    unsafe fn copy(&self, to: usize, from: usize, bytes: usize, stream: Handle) -> Result<()> {
        // SAFETY: the caller's contract is the same.
        unsafe { call!(self.api, copy(to, from, bytes, api::COPY_ANY_DIRECTION, stream)) }
    }

    unsafe fn copy_from_peer(
        &self,
        to: usize,
        (source, from): (&dyn VendorContext, usize),
        bytes: usize,
        stream: Handle,
    ) -> Result<()> {
        let source: &Self = downcast(source).expect("peers have one vendor");
        // SAFETY: the caller's contract is the same.
        unsafe {
            call!(self.api, copy_from_peer(to, self.device, from, source.device, bytes, stream))
        }
    }

    fn choose(&self, images: &'static [Image]) -> Option<&'static Image> {
        images.iter().find_map(|image| image.for_target(&self.target))
    }

    unsafe fn load(&self, code: &[u8]) -> Result<Handle> {
        let (mut module, code) = (Handle::NULL, Handle(code.as_ptr().cast_mut().cast()));
        // SAFETY: the caller vouches for the code.
        unsafe { call!(self.api, module_load(&mut module, code))? };
        Ok(module)
    }

    /// The limit applies only to a kernel that recurses.
    fn stack_limit(&self, bytes: usize, recurses: bool) -> Result<usize> {
        let release @ (major, minor) = self.api.release()?;
        if !recurses {
            Ok(0)
        } else if bytes > EARLY_STACK_BYTES && release < (6, 4) {
            let message = format!(
                "it recurses and needs {bytes} bytes of stack, and ROCm {major}.{minor} gives \
                 {EARLY_STACK_BYTES}; lower `#[kernel(stack = …)]`, or install ROCm 6.4 or later"
            );
            Err(Error::new(ErrorKind::Unsupported, message))
        } else {
            Ok(bytes)
        }
    }

    unsafe fn add_node(&self, graph: Handle, after: &[Handle], node: GraphNode) -> Result<Handle> {
        let (api, mut added, nodes, after) = (self.api, Handle::NULL, after.len(), after.as_ptr());
        // SAFETY: the caller's contract is the same.
        unsafe {
            match node {
                GraphNode::Launch(function, shape, parameters) => {
                    let Shape { blocks, threads, shared_bytes, .. } = shape;
                    let (extra, shared_bytes) = (std::ptr::null(), shared_bytes as u32);
                    let launch =
                        LaunchNode { threads, extra, function, blocks, parameters, shared_bytes };
                    call!(api, add_launch(&mut added, graph, after, nodes, &launch))?
                }
                GraphNode::Transfer(Transfer::Fill { to, word, width, count }) => {
                    let fill = FillNode { to, width: width as u32, rows: 1, pitch: 0, word, count };
                    call!(api, add_fill(&mut added, graph, after, nodes, &fill))?
                }
                GraphNode::Transfer(Transfer::Copy { to, from, bytes }) => {
                    let kind = api::COPY_ANY_DIRECTION;
                    call!(api, add_copy(&mut added, graph, after, nodes, to, from, bytes, kind))?
                }
            }
        }
        Ok(added)
    }
}

impl Drop for Hip {
    fn drop(&mut self) {
        for stream in std::mem::take(self.streams.get_mut()) {
            // SAFETY: the stream is not used again. A failure means a broken device.
            let _ = Current::new(self)
                .and_then(|_current| unsafe { call!(self.api, stream_destroy(stream)) });
        }
    }
}
