//! The functions of NVIDIA's driver.

use std::ffi::{CStr, c_char, c_int, c_uint};
use std::mem::{ManuallyDrop, MaybeUninit};
use std::sync::LazyLock;

use cudarc::driver::sys::{self, CUresult};
use libloading::Library;
use libloading::os::unix;

use super::tensor_map::Encoded;
use super::texture::{ArrayDescriptor, ResourceDescriptor, TextureDescriptor};
use crate::backend::gpu::api::Api;
use crate::backend::gpu::vendor::driver_error;
use crate::backend::library::{Handle, Resolver, address_in, bind, open, table};
use crate::{Error, ErrorKind, Result};

/// Calls a function that only CUDA has, through cudarc.
///
/// The user's other crates choose cudarc's version of CUDA, so the function must be in all of them.
macro_rules! call {
    ($function:ident($($argument:expr),* $(,)?)) => {
        $crate::backend::cuda::api::check(
            stringify!($function),
            cudarc::driver::sys::$function($($argument),*),
        )
    };
}
pub(super) use call;

/// Calls one of the [`Extras`].
macro_rules! extra {
    ($function:ident($($argument:expr),* $(,)?)) => {{
        let symbol = &$crate::backend::cuda::api::extras()?.$function;
        match (symbol.function)($($argument),*) {
            0 => Ok(()),
            status => Err($crate::backend::cuda::api::error(symbol.name, status)),
        }
    }};
}
pub(super) use extra;

/// `CUDA_KERNEL_NODE_PARAMS`, as it is from CUDA 12 on.
#[repr(C)]
pub struct LaunchNode {
    pub function: Handle,
    pub blocks: [u32; 3],
    pub threads: [u32; 3],
    pub shared_bytes: u32,
    pub parameters: *const *const u8,
    /// `extra`, `kern` and `ctx`.
    pub unused: [Handle; 3],
}

/// `CUDA_MEMSET_NODE_PARAMS`.
#[repr(C)]
pub struct FillNode {
    pub to: usize,
    pub pitch: usize,
    pub word: MaybeUninit<u32>,
    pub width: u32,
    pub count: usize,
    pub rows: usize,
}

/// `CUDA_MEMCPY3D`.
#[repr(C)]
pub struct CopyNode {
    pub from: End,
    pub to: End,
    pub sides: [usize; 3],
}

/// Its source or its destination.
#[derive(Default)]
#[repr(C)]
pub struct End {
    _offsets: [usize; 4],
    memory_type: c_int,
    host: usize,
    address: usize,
    array: usize,
    _reserved: usize,
    pitch: usize,
    rows: usize,
}

impl End {
    pub fn at(address: usize) -> Self {
        let memory_type = sys::CUmemorytype::CU_MEMORYTYPE_UNIFIED as c_int;
        Self { memory_type, address, ..Self::default() }
    }

    pub fn on_host(host: usize) -> Self {
        let memory_type = sys::CUmemorytype::CU_MEMORYTYPE_HOST as c_int;
        Self { memory_type, host, ..Self::default() }
    }

    pub fn in_array(array: Handle) -> Self {
        let memory_type = sys::CUmemorytype::CU_MEMORYTYPE_ARRAY as c_int;
        Self { memory_type, array: array.0.expose_provenance(), ..Self::default() }
    }

    /// With `pitch` bytes in each row, and `rows` in each layer.
    pub fn in_rows(self, pitch: usize, rows: usize) -> Self {
        Self { pitch, rows, ..self }
    }
}

table! {
    /// The functions of CUDA alone that cannot go through cudarc.
    Extras {
        describe(c_int, *mut *const c_char),
        add_launch(*mut Handle, Handle, *const Handle, usize, *const LaunchNode),
        add_fill(*mut Handle, Handle, *const Handle, usize, *const FillNode, Handle),
        add_copy(*mut Handle, Handle, *const Handle, usize, *const CopyNode, Handle),
        copy_3d(*const CopyNode, Handle),
        array_create(*mut Handle, *const ArrayDescriptor),
        array_destroy(Handle),
        texture_create(
            *mut u64, *const ResourceDescriptor, *const TextureDescriptor,
            *const sys::CUDA_RESOURCE_VIEW_DESC
        ),
        texture_destroy(u64),
        encode_tensor_map(
            *mut Encoded, c_uint, c_uint, Handle, *const u64, *const u64, *const c_uint,
            *const c_uint, c_uint, c_uint, c_uint, c_uint
        ),
    }
}

/// cudarc panics at a missing library or function, so nothing calls it before this has succeeded.
static TABLE: LazyLock<Result<(Api, Extras), String>> = LazyLock::new(|| {
    let library = Box::leak(Box::new(open_driver()?));
    if address_in(library, "cuGraphAddKernelNode_v2").is_none() {
        return Err("the NVIDIA driver is older than CUDA 12; install release 525 or later".into());
    }
    // SAFETY: the library is the driver.
    unsafe { fill(&mut |name, _| address_in(library, name)) }
});

/// The library that cudarc calls: the one that the program links, or else the first that it tries.
fn open_driver() -> Result<Library, String> {
    const NAME: &str = "libcuda.so.1";
    // SAFETY: this loads nothing.
    let linked = unsafe { unix::Library::open(Some(NAME), libc::RTLD_LAZY | libc::RTLD_NOLOAD) };
    let found = linked.map(Library::from).or_else(|_| open("libcuda.so".as_ref()));
    found.or_else(|_| open(NAME.as_ref())).map_err(|why| {
        why.unwrap_or_else(|| {
            format!(
                "{NAME} was not found; install NVIDIA's driver, or start a container with `--gpus all`"
            )
        })
    })
}

/// The driver's functions, or why CUDA cannot be used.
pub fn api() -> Result<&'static Api> {
    TABLE.as_ref().map(|(api, _)| api).map_err(unavailable)
}

pub fn extras() -> Result<&'static Extras> {
    TABLE.as_ref().map(|(_, extras)| extras).map_err(unavailable)
}

/// Starts the driver, and tells whether it found a GPU.
pub fn start() -> Result<bool> {
    api()?;
    // SAFETY: the call takes no pointer.
    let status = unsafe { sys::cuInit(0) };
    let remedy = match status {
        CUresult::CUDA_SUCCESS => return Ok(true),
        CUresult::CUDA_ERROR_NO_DEVICE => return Ok(false),
        CUresult::CUDA_ERROR_STUB_LIBRARY => "take the toolkit's `stubs` out of LD_LIBRARY_PATH",
        CUresult::CUDA_ERROR_SYSTEM_NOT_READY => "start nvidia-fabricmanager",
        CUresult::CUDA_ERROR_SYSTEM_DRIVER_MISMATCH
        | CUresult::CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE => {
            "libcuda and the kernel module differ, so restart after an update of the driver, \
             or take `compat` off the loader's path"
        }
        _ => "see whether `nvidia-smi` works",
    };
    Err(unavailable(format_args!("{}; {remedy}", error("cuInit", status as c_int))))
}

/// Whether there is a driver, however old, that is no stub and does not deny that there is a GPU.
pub fn answers_for_gpu() -> bool {
    const DENIALS: [CUresult; 2] =
        [CUresult::CUDA_ERROR_NO_DEVICE, CUresult::CUDA_ERROR_STUB_LIBRARY];
    let Ok(library) = open_driver().map(ManuallyDrop::new) else { return false };
    // SAFETY: every release has this prototype, and the library stays loaded.
    let status =
        unsafe { library.get::<unsafe extern "C" fn(u32) -> c_int>("cuInit").map(|init| init(0)) };
    // Before CUDA 11.1 a stub returned -1.
    status.is_ok_and(|status| status >= 0 && DENIALS.iter().all(|&it| it as c_int != status))
}

pub fn unavailable(why: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::NoDevice, format!("CUDA is unavailable: {why}"))
}

/// # Safety
///
/// `resolve` must give the driver's functions.
pub unsafe fn fill(resolve: Resolver<'_>) -> Result<(Api, Extras), String> {
    // SAFETY: a test compares each type with `cuda.h`.
    unsafe {
        let api = bind!(
            resolve,
            Api {
                memory_info: cuMemGetInfo_v2,
                allocate: cuMemAlloc_v2,
                free: cuMemFree_v2,
                allocate_async: cuMemAllocAsync,
                free_async: cuMemFreeAsync,
                allocate_pinned: cuMemHostAlloc,
                free_pinned: cuMemFreeHost,
                allocate_managed: cuMemAllocManaged,
                prefetch: cuMemPrefetchAsync,
                default_pool: cuDeviceGetDefaultMemPool,
                pool_attribute: cuMemPoolGetAttribute,
                set_pool_attribute: cuMemPoolSetAttribute,
                fill_8: cuMemsetD8Async,
                fill_16: cuMemsetD16Async,
                fill_32: cuMemsetD32Async,
                context_synchronize: cuCtxSynchronize,
                exchange_capture_mode: cuThreadExchangeStreamCaptureMode,
                stream_is_capturing: cuStreamIsCapturing,
                stream_synchronize: cuStreamSynchronize,
                stream_wait_event: cuStreamWaitEvent,
                event_create: cuEventCreate,
                event_destroy: cuEventDestroy_v2,
                event_record: cuEventRecord,
                event_query: cuEventQuery,
                event_synchronize: cuEventSynchronize,
                event_elapsed: cuEventElapsedTime,
                module_unload: cuModuleUnload,
                module_function: cuModuleGetFunction,
                module_variable: cuModuleGetGlobal_v2,
                function_attribute: cuFuncGetAttribute,
                active_blocks: cuOccupancyMaxActiveBlocksPerMultiprocessor,
                limit: cuCtxGetLimit,
                set_limit: cuCtxSetLimit,
                launch: cuLaunchKernel,
                launch_cooperative: cuLaunchCooperativeKernel,
                graph_create: cuGraphCreate,
                graph_destroy: cuGraphDestroy,
                graph_instantiate: cuGraphInstantiateWithFlags,
                graph_launch: cuGraphLaunch,
                executable_destroy: cuGraphExecDestroy,
            }
        );
        let extras = bind!(
            resolve,
            Extras {
                describe: cuGetErrorString,
                add_launch: cuGraphAddKernelNode_v2,
                add_fill: cuGraphAddMemsetNode,
                add_copy: cuGraphAddMemcpyNode,
                copy_3d: cuMemcpy3DAsync_v2,
                array_create: cuArray3DCreate_v2,
                array_destroy: cuArrayDestroy,
                texture_create: cuTexObjectCreate,
                texture_destroy: cuTexObjectDestroy,
                encode_tensor_map: cuTensorMapEncodeTiled,
            }
        );
        Ok((api, extras))
    }
}

#[inline]
pub fn check(function: &str, status: CUresult) -> Result<()> {
    match status as c_int {
        0 => Ok(()),
        status => Err(error(function, status)),
    }
}

#[cold]
pub fn error(function: &str, status: c_int) -> Error {
    let mut text = std::ptr::null();
    // SAFETY: the pointer is valid, and is left null or set to a static string.
    let description = unsafe {
        let _ = extras().map(|extras| (extras.describe.function)(status, &mut text));
        if text.is_null() { c"unknown error" } else { CStr::from_ptr(text) }
    };
    driver_error(function, status, &description.to_string_lossy())
}

#[test]
#[ignore = "needs the folders of cuda.h and nvrtc.h in KERNITE_CUDA_HEADERS"]
fn tables_match_the_headers() {
    use std::mem::offset_of;

    let offsets = [
        ("CUDA_MEMSET_NODE_PARAMS, value", offset_of!(FillNode, word)),
        ("CUDA_MEMSET_NODE_PARAMS, width", offset_of!(FillNode, count)),
        ("CUDA_MEMCPY3D, srcMemoryType", offset_of!(CopyNode, from.memory_type)),
        ("CUDA_MEMCPY3D, srcHost", offset_of!(CopyNode, from.host)),
        ("CUDA_MEMCPY3D, srcPitch", offset_of!(CopyNode, from.pitch)),
        ("CUDA_MEMCPY3D, srcHeight", offset_of!(CopyNode, from.rows)),
        ("CUDA_MEMCPY3D, dstDevice", offset_of!(CopyNode, to.address)),
        ("CUDA_MEMCPY3D, dstArray", offset_of!(CopyNode, to.array)),
        ("CUDA_MEMCPY3D, WidthInBytes", offset_of!(CopyNode, sides)),
    ];
    let offsets = offsets.map(|(field, offset)| (format!("offsetof({field})"), offset as i64));
    let values = super::texture::header_values().into_iter();
    let values = values.chain(super::tensor_map::header_values());
    crate::backend::gpu::headers::check(
        "KERNITE_CUDA_HEADERS",
        // CUDA 13 gives this name to a function that drivers before 12.2 lack. All keep the old one.
        "#include <cuda.h>\n#include <cudaTypedefs.h>\n#include <nvrtc.h>\n#undef cuMemPrefetchAsync\n\
         std::remove_pointer_t<PFN_cuMemPrefetchAsync_v8000> cuMemPrefetchAsync;",
        // SAFETY: the functions are not called.
        |resolve| unsafe {
            fill(resolve).unwrap();
            super::nvrtc::fill(resolve).unwrap();
        },
        [
            "CUDA_ERROR_OUT_OF_MEMORY",
            "CUDA_ERROR_NOT_FOUND",
            "CUDA_ERROR_NOT_READY",
            "CU_STREAM_CAPTURE_MODE_RELAXED",
            "CU_EVENT_DISABLE_TIMING",
            "CU_MEMHOSTALLOC_PORTABLE",
            "CU_MEMHOSTALLOC_DEVICEMAP",
            "CU_MEM_ATTACH_GLOBAL",
            "CU_DEVICE_CPU",
            "CU_MEMPOOL_ATTR_RELEASE_THRESHOLD",
            "CU_LIMIT_STACK_SIZE",
            "CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK",
            "CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES",
            "CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES",
            "CU_FUNC_ATTRIBUTE_NUM_REGS",
        ],
        &Vec::from_iter(values.map(|(it, value)| (it.into(), value)).chain(offsets)),
    );
}
