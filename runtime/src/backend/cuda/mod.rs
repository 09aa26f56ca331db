//! NVIDIA GPUs, through the [driver API](https://docs.nvidia.com/cuda/cuda-driver-api/).

pub mod api;

mod nvrtc;
mod tensor_map;
mod texture;
mod versions;

use std::ffi::c_int;
use std::mem::ManuallyDrop;
use std::ptr::{null_mut, without_provenance_mut};
use std::sync::Arc;

use cudarc::driver::sys::{
    self, CUdevice_attribute as Attribute, CUfunc_cache, CUfunction_attribute, CUjit_option,
};
use cudarc::driver::{CudaContext, CudaStream};
use parking_lot::Mutex;

use self::api::{CopyNode, End, FillNode, LaunchNode, api, call, extra};
use super::gpu::api::Api;
use super::gpu::compiler::Compiler;
use super::gpu::device_node::DeviceNode;
use super::gpu::transfer::Transfer;
use super::gpu::vendor::{Facts, GraphNode, Platform, VendorContext, downcast};
use super::library::{Handle, text};
use super::texture::TextureUnits;
use super::{EntryPoint, TensorMapRequest};
use crate::dim::Shape;
use crate::image::registry::Image;
use crate::{CachePreference, DeviceInfo, DeviceKind, Error, Result};

const DEFAULT_STACK_BYTES: usize = 1024;

pub struct CudaPlatform;

impl Platform for CudaPlatform {
    fn kind(&self) -> DeviceKind {
        DeviceKind::Cuda
    }

    fn count(&self) -> Result<usize> {
        let mut count = 0;
        if api::start()? {
            // SAFETY: the pointer is valid.
            unsafe { call!(cuDeviceGetCount(&mut count)) }.map_err(api::unavailable)?;
        }
        Ok(count as usize)
    }

    fn suspects_gpu(&self) -> bool {
        api::answers_for_gpu() || self.device_node().shows_gpu()
    }

    fn device_node(&self) -> DeviceNode<'static> {
        DeviceNode {
            variables: &["CUDA_VISIBLE_DEVICES"],
            path: "/dev/nvidiactl",
            remedy: "load the nvidia kernel module, or start a container with `--gpus all`",
            wsl_remedy: "install NVIDIA's driver for Windows, and none inside Linux",
        }
    }

    fn describe(&self, ordinal: usize) -> Result<DeviceInfo> {
        let (mut device, mut name, mut total_bytes) = (0, [0_u8; 256], 0);
        // SAFETY: the pointers are valid.
        unsafe {
            call!(cuDeviceGet(&mut device, ordinal as c_int))?;
            call!(cuDeviceGetName(name.as_mut_ptr().cast(), name.len() as c_int - 1, device))?;
            call!(cuDeviceTotalMem_v2(&mut total_bytes, device))?;
        }
        let get = |name| attribute(device, name);
        let major = get(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
        let minor = get(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
        Ok(DeviceInfo {
            kind: DeviceKind::Cuda,
            ordinal,
            name: text(&name),
            target: format!("sm_{major}{minor}"),
            total_bytes,
            multiprocessors: get(Attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?,
            warp_size: get(Attribute::CU_DEVICE_ATTRIBUTE_WARP_SIZE)?,
            max_shared_bytes: get(
                Attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN,
            )?,
            max_axis_threads: u64::MAX,
            is_checker: false,
        })
    }

    fn open(&self, info: &DeviceInfo) -> Result<Box<dyn VendorContext>> {
        let (api, displaced) = (api()?, current_context()?);
        let context = CudaContext::new(info.ordinal);
        displaced.into_iter().for_each(restore_context);
        let context =
            context.map_err(|error| api::error("cuDevicePrimaryCtxRetain", error.0 as c_int))?;
        let capability = capability(&info.target).unwrap_or_default();
        Ok(Box::new(Cuda {
            api,
            context: ManuallyDrop::new(context),
            capability,
            streams: Mutex::default(),
        }))
    }

    fn compiler(&self, target: &str) -> Option<Result<&'static Compiler>> {
        target.starts_with("sm_").then(nvrtc::compiler)
    }
}

/// The 90 of `sm_90`.
fn capability(target: &str) -> Option<u32> {
    target.strip_prefix("sm_")?.parse().ok()
}

fn attribute(device: sys::CUdevice, attribute: Attribute) -> Result<usize> {
    let mut value = 0;
    // SAFETY: the pointer is valid.
    unsafe { call!(cuDeviceGetAttribute(&mut value, attribute, device))? };
    Ok(value as usize)
}

fn current_context() -> Result<Option<usize>> {
    let mut context = null_mut();
    // SAFETY: the pointer is valid.
    unsafe { call!(cuCtxGetCurrent(&mut context))? };
    Ok((!context.is_null()).then(|| context.expose_provenance()))
}

fn restore_context(context: usize) {
    // SAFETY: the context was current on this thread a moment ago.
    let _ = unsafe { call!(cuCtxSetCurrent(std::ptr::with_exposed_provenance_mut(context))) };
}

/// The primary context of one GPU. cudarc owns it and the streams, so they can be handed out.
struct Cuda {
    api: &'static Api,
    context: ManuallyDrop<Arc<CudaContext>>,
    capability: u32,
    streams: Mutex<Vec<Arc<CudaStream>>>,
}

/// The driver refuses an empty list of nodes that is not null.
fn dependencies(nodes: &[Handle]) -> (*const Handle, usize) {
    (nodes.first().map_or(std::ptr::null(), |_| nodes.as_ptr()), nodes.len())
}

impl Cuda {
    /// # Safety
    ///
    /// As for [`VendorContext::add_node`].
    unsafe fn add_copy_node(
        &self,
        graph: Handle,
        after: &[Handle],
        copy: &CopyNode,
    ) -> Result<Handle> {
        let (earlier, nodes) = dependencies(after);
        let (mut added, context) = (Handle::NULL, Handle(self.context.cu_ctx().cast()));
        // SAFETY: the caller's contract is the same.
        unsafe { extra!(add_copy(&mut added, graph, earlier, nodes, copy, context))? };
        Ok(added)
    }
}

impl VendorContext for Cuda {
    fn facts(&self) -> Facts {
        Facts { api: self.api, checks_launches: true, pinned_flags: 0, event_flags: 0 }
    }

    /// A thread that had no context keeps this one, which spares its later launches a switch.
    fn make_current(&self) -> Result<Option<usize>> {
        let (current, own) = (current_context()?, self.context.cu_ctx());
        if current == Some(own.addr()) {
            return Ok(None);
        }
        // SAFETY: the context is retained.
        unsafe { call!(cuCtxSetCurrent(own)) }.map(|()| current)
    }

    fn restore(&self, displaced: usize) {
        restore_context(displaced);
    }

    fn error(&self, function: &str, status: c_int) -> Error {
        api::error(function, status)
    }

    fn has_memory_pool(&self) -> Result<bool> {
        Ok(self.context.has_async_alloc())
    }

    fn has_cooperative_launches(&self) -> Result<bool> {
        let name = Attribute::CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH;
        Ok(attribute(self.context.cu_device(), name)? != 0)
    }

    /// Without this, the host may touch no managed page while any kernel runs.
    fn has_managed_memory(&self) -> Result<bool> {
        let name = Attribute::CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS;
        Ok(attribute(self.context.cu_device(), name)? != 0)
    }

    fn texture_units(&self) -> Option<&dyn TextureUnits> {
        Some(self)
    }

    fn encode_tensor_map(&self, request: &TensorMapRequest) -> Result<[u64; 16]> {
        if self.capability >= 90 { tensor_map::encode(request) } else { Ok([0; _]) }
    }

    fn create_stream(&self) -> Result<Handle> {
        let mut streams = self.streams.lock();
        // Before its first stream cudarc would wait for the whole GPU, which ends others' captures.
        // SAFETY: it has no memory to track until a stream is handed out.
        let created = unsafe {
            streams.is_empty().then(|| self.context.disable_event_tracking());
            let created = self.context.new_stream();
            streams.is_empty().then(|| self.context.enable_event_tracking());
            created
        };
        let stream = created.map_err(|error| api::error("cuStreamCreate", error.0 as c_int))?;
        let handle = Handle(stream.cu_stream().cast());
        streams.push(stream);
        Ok(handle)
    }

    unsafe fn copy(&self, to: usize, from: usize, bytes: usize, stream: Handle) -> Result<()> {
        // SAFETY: the caller's contract is the same.
        unsafe { call!(cuMemcpyAsync(to as u64, from as u64, bytes, stream.0.cast())) }
    }

    unsafe fn copy_from_peer(
        &self,
        to: usize,
        (source, from): (&dyn VendorContext, usize),
        bytes: usize,
        stream: Handle,
    ) -> Result<()> {
        let source: &Self = downcast(source).expect("peers have one vendor");
        let (ours, theirs) = (self.context.cu_ctx(), source.context.cu_ctx());
        // SAFETY: the caller's contract is the same.
        unsafe {
            call!(cuMemcpyPeerAsync(to as u64, ours, from as u64, theirs, bytes, stream.0.cast()))
        }
    }

    fn choose(&self, images: &'static [Image]) -> Option<&'static Image> {
        if let Some(own) = images.iter().find(|it| it.target == "sm_90a" && self.capability == 90) {
            return Some(own);
        }
        // Other PTX runs on its own architecture and on every later one.
        let built = images.iter().filter_map(|image| Some((capability(image.target)?, image)));
        let runnable = built.filter(|&(capability, _)| capability <= self.capability);
        runnable.max_by_key(|&(capability, _)| capability).map(|(_, image)| image)
    }

    unsafe fn load(&self, code: &[u8]) -> Result<Handle> {
        let (mut module, mut log) = (null_mut(), vec![0_u8; 4096]);
        let mut options = [
            CUjit_option::CU_JIT_ERROR_LOG_BUFFER,
            CUjit_option::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
        ];
        let mut values = [log.as_mut_ptr().cast(), without_provenance_mut(log.len() - 1)];
        let (options, values, start) = (options.as_mut_ptr(), values.as_mut_ptr(), code.as_ptr());
        // SAFETY: the caller vouches for the code, and each of the two options has a value.
        let status =
            unsafe { sys::cuModuleLoadDataEx(&mut module, start.cast(), 2, options, values) };
        api::check("cuModuleLoadDataEx", status).map_err(|error| {
            let advice = versions::advice(status, code);
            Error::new(error.kind(), format!("{error}{advice}\n{}", text(&log)).trim_end())
        })?;
        Ok(Handle(module.cast()))
    }

    fn stack_limit(&self, bytes: usize, _: bool) -> Result<usize> {
        // The driver would raise the limit for a large frame by itself, and leave it there.
        Ok(if bytes > DEFAULT_STACK_BYTES { bytes } else { 0 })
    }

    fn allow_dynamic_shared(&self, entry: &EntryPoint, bytes: usize) -> Result<()> {
        // Without asking, a block gets 48 KiB at most.
        let attribute = CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
        // SAFETY: the function is loaded.
        unsafe { call!(cuFuncSetAttribute(entry.handle.0.cast(), attribute, bytes as c_int)) }
    }

    fn prefer_cache(&self, entry: &EntryPoint, preference: CachePreference) -> Result<()> {
        let setting = match preference {
            CachePreference::Default => CUfunc_cache::CU_FUNC_CACHE_PREFER_NONE,
            CachePreference::Shared => CUfunc_cache::CU_FUNC_CACHE_PREFER_SHARED,
            CachePreference::L1 => CUfunc_cache::CU_FUNC_CACHE_PREFER_L1,
            CachePreference::Equal => CUfunc_cache::CU_FUNC_CACHE_PREFER_EQUAL,
        };
        // SAFETY: the function is loaded.
        unsafe { call!(cuFuncSetCacheConfig(entry.handle.0.cast(), setting)) }
    }

    unsafe fn add_node(&self, graph: Handle, after: &[Handle], node: GraphNode) -> Result<Handle> {
        let (earlier, nodes) = dependencies(after);
        let (mut added, context) = (Handle::NULL, Handle(self.context.cu_ctx().cast()));
        // SAFETY: the caller's contract is the same.
        unsafe {
            match node {
                GraphNode::Launch(function, shape, parameters) => {
                    let Shape { blocks, threads, shared_bytes, .. } = shape;
                    let (shared_bytes, unused) = (shared_bytes as u32, [Handle::NULL; 3]);
                    let launch =
                        LaunchNode { function, blocks, threads, shared_bytes, parameters, unused };
                    extra!(add_launch(&mut added, graph, earlier, nodes, &launch))?
                }
                GraphNode::Transfer(Transfer::Fill { to, word, width, count }) => {
                    let fill = FillNode { to, pitch: 0, word, width: width as u32, count, rows: 1 };
                    extra!(add_fill(&mut added, graph, earlier, nodes, &fill, context))?
                }
                GraphNode::Transfer(Transfer::Copy { to, from, bytes }) => {
                    let copy =
                        CopyNode { from: End::at(from), to: End::at(to), sides: [bytes, 1, 1] };
                    added = self.add_copy_node(graph, after, &copy)?
                }
            }
        }
        Ok(added)
    }
}

/// cudarc's form of the stream `handle`, if `vendor` is NVIDIA's.
#[cfg(feature = "cudarc-0_19")]
pub fn cudarc_stream(vendor: &dyn VendorContext, handle: Handle) -> Option<Arc<CudaStream>> {
    let streams = downcast::<Cuda>(vendor)?.streams.lock();
    streams.iter().find(|stream| stream.cu_stream() == handle.0.cast()).cloned()
}

impl Drop for Cuda {
    /// cudarc makes the context current whenever it drops something of it.
    fn drop(&mut self) {
        let displaced = self.make_current();
        self.streams.get_mut().clear();
        // SAFETY: the field is not used again.
        unsafe { ManuallyDrop::drop(&mut self.context) };
        displaced.into_iter().flatten().for_each(restore_context);
    }
}
