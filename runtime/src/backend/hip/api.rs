//! The functions, records and constants of HIP, as ROCm 6 and 7 have them.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::mem::MaybeUninit;
use std::sync::LazyLock;

use crate::backend::gpu::api::Api;
use crate::backend::gpu::vendor::driver_error;
use crate::backend::library::{Handle, Location, Resolver, Symbol, bind, table};
use crate::{Error, ErrorKind, Result};

table! {
    /// The functions that CUDA has in another form.
    HipApi {
        init(c_uint),
        device_count(*mut c_int),
        version(*mut c_int),
        device(*mut c_int),
        set_device(c_int),
        attribute(*mut c_int, c_int, c_int),
        stream_create(*mut Handle, c_uint),
        stream_destroy(Handle),
        copy(usize, usize, usize, c_int, Handle),
        copy_from_peer(usize, c_int, usize, c_int, usize, Handle),
        advise(usize, usize, c_int, c_int),
        module_load(*mut Handle, Handle),
        add_launch(*mut Handle, Handle, *const Handle, usize, *const LaunchNode),
        add_fill(*mut Handle, Handle, *const Handle, usize, *const FillNode),
        add_copy(*mut Handle, Handle, *const Handle, usize, usize, usize, usize, c_int),
        ;
        pub properties: Symbol<unsafe extern "C" fn(*mut Properties, c_int) -> c_int>,
        describe: Symbol<unsafe extern "C" fn(c_int) -> *const c_char>,
        pub common: Api,
    }
}

pub const ERROR_NO_DEVICE: c_int = 100;
pub const ERROR_INVALID_DEVICE: c_int = 101;
pub const STREAM_NON_BLOCKING: c_uint = 1;
pub const PINNED_COARSE_GRAINED: c_uint = 1 << 31;
pub const EVENT_RELEASE_TO_SYSTEM: c_uint = 1 << 31;
pub const COPY_ANY_DIRECTION: c_int = 4;
pub const ADVICE_COARSE_GRAINED: c_int = 100;
pub const ATTRIBUTE_CONCURRENT_MANAGED: c_int = 9;
pub const ATTRIBUTE_COOPERATIVE_LAUNCH: c_int = 10;
pub const ATTRIBUTE_MULTIPROCESSORS: c_int = 63;
pub const ATTRIBUTE_SHARED_BYTES: c_int = 74;
pub const ATTRIBUTE_WARP_SIZE: c_int = 87;
pub const ATTRIBUTE_MEMORY_POOLS: c_int = 88;

/// `hipDeviceProp_t`, in the layout that the function's name fixes.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Properties {
    pub name: [u8; 256],
    _identifiers: [u8; 32],
    pub total_bytes: usize,
    _limits: [u8; 864],
    /// As in `gfx942:sramecc+:xnack-`.
    pub architecture: [u8; 256],
    _details: [u8; 56],
}

/// `hipKernelNodeParams`.
#[repr(C)]
pub struct LaunchNode {
    pub threads: [u32; 3],
    pub extra: *const c_void,
    pub function: Handle,
    pub blocks: [u32; 3],
    pub parameters: *const *const u8,
    pub shared_bytes: c_uint,
}

/// `hipMemsetParams`.
#[repr(C)]
pub struct FillNode {
    pub to: usize,
    pub width: c_uint,
    pub rows: usize,
    pub pitch: usize,
    pub word: MaybeUninit<u32>,
    pub count: usize,
}

/// ROCm 6 renamed the function when it changed the record, so ROCm 5 and hip-sys lack it.
const GET_PROPERTIES: &str = "hipGetDevicePropertiesR0600";

/// Defines `fill` and, to link HIP, `linked`, from one list of names.
macro_rules! functions {
    (
        own: { $($own_field:ident: $own:ident,)* }
        common: { $($field:ident: $common:ident,)* }
        not_in_hip_sys: { $($new_field:ident: $new:ident,)* }
    ) => {
        /// # Safety
        ///
        /// `resolve` must give HIP's functions.
        unsafe fn fill(resolve: Resolver<'_>) -> Result<HipApi, String> {
            // SAFETY: a test compares each type with HIP's headers.
            unsafe {
                Ok(bind!(resolve, HipApi {
                    $($own_field: $own,)*
                    ;
                    properties: Symbol::find(GET_PROPERTIES, resolve)?,
                    common: bind!(resolve, Api { $($field: $common,)* $($new_field: $new,)* }),
                }))
            }
        }

        #[cfg(feature = "hip-link")]
        fn linked(name: &str) -> Option<*const c_void> {
            unsafe extern "C" {
                fn hipGetDevicePropertiesR0600(properties: *mut Properties, device: c_int) -> c_int;
                // Only their addresses are taken.
                $(fn $new();)*
            }
            match name {
                $(stringify!($own) => Some(hip_sys::hiprt::$own as _),)*
                $(stringify!($common) => Some(hip_sys::hiprt::$common as _),)*
                $(stringify!($new) => Some($new as _),)*
                GET_PROPERTIES => Some(hipGetDevicePropertiesR0600 as _),
                _ => None,
            }
        }
    };
}

functions! {
    own: {
        init: hipInit,
        describe: hipGetErrorString,
        device_count: hipGetDeviceCount,
        version: hipRuntimeGetVersion,
        device: hipGetDevice,
        set_device: hipSetDevice,
        attribute: hipDeviceGetAttribute,
        stream_create: hipStreamCreateWithFlags,
        stream_destroy: hipStreamDestroy,
        copy: hipMemcpyAsync,
        copy_from_peer: hipMemcpyPeerAsync,
        advise: hipMemAdvise,
        module_load: hipModuleLoadData,
        add_launch: hipGraphAddKernelNode,
        add_fill: hipGraphAddMemsetNode,
        add_copy: hipGraphAddMemcpyNode1D,
    }
    common: {
        memory_info: hipMemGetInfo,
        allocate: hipMalloc,
        free: hipFree,
        allocate_async: hipMallocAsync,
        free_async: hipFreeAsync,
        allocate_pinned: hipHostMalloc,
        free_pinned: hipHostFree,
        allocate_managed: hipMallocManaged,
        prefetch: hipMemPrefetchAsync,
        default_pool: hipDeviceGetDefaultMemPool,
        pool_attribute: hipMemPoolGetAttribute,
        set_pool_attribute: hipMemPoolSetAttribute,
        fill_8: hipMemsetD8Async,
        fill_16: hipMemsetD16Async,
        fill_32: hipMemsetD32Async,
        stream_synchronize: hipStreamSynchronize,
        stream_wait_event: hipStreamWaitEvent,
        event_create: hipEventCreateWithFlags,
        event_destroy: hipEventDestroy,
        event_record: hipEventRecord,
        event_query: hipEventQuery,
        event_synchronize: hipEventSynchronize,
        event_elapsed: hipEventElapsedTime,
        module_unload: hipModuleUnload,
        module_function: hipModuleGetFunction,
        module_variable: hipModuleGetGlobal,
        function_attribute: hipFuncGetAttribute,
        active_blocks: hipModuleOccupancyMaxActiveBlocksPerMultiprocessor,
        limit: hipDeviceGetLimit,
        set_limit: hipDeviceSetLimit,
        launch: hipModuleLaunchKernel,
        graph_create: hipGraphCreate,
        graph_destroy: hipGraphDestroy,
        graph_instantiate: hipGraphInstantiateWithFlags,
        graph_launch: hipGraphLaunch,
        executable_destroy: hipGraphExecDestroy,
    }
    not_in_hip_sys: {
        context_synchronize: hipDeviceSynchronize,
        exchange_capture_mode: hipThreadExchangeStreamCaptureMode,
        stream_is_capturing: hipStreamIsCapturing,
        launch_cooperative: hipModuleLaunchCooperativeKernel,
    }
}

#[cfg(feature = "hip-link")]
fn load() -> Result<HipApi, String> {
    // SAFETY: these are HIP's functions.
    unsafe { fill(&mut |name, _| linked(name)) }
}

#[cfg(not(feature = "hip-link"))]
fn load() -> Result<HipApi, String> {
    let library = location().open()?;
    // SAFETY: the library is HIP.
    unsafe { fill(&mut |name, _| crate::backend::library::address_in(library, name)) }
        .map_err(|why| format!("libamdhip64 is not that of ROCm 6.1 or later: {why}"))
}

pub fn location() -> Location {
    super::in_rocm(&["libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so"])
}

/// HIP's functions, or why HIP cannot be used.
pub fn api() -> Result<&'static HipApi> {
    static TABLE: LazyLock<Result<HipApi, String>> = LazyLock::new(load);
    TABLE.as_ref().map_err(unavailable)
}

pub fn unavailable(why: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::NoDevice, format!("HIP is unavailable: {why}"))
}

/// Calls a function of a [`HipApi`].
macro_rules! call {
    ($api:expr, $function:ident($($argument:expr),* $(,)?)) => {
        match ($api.$function.function)($($argument),*) {
            0 => Ok(()),
            status => Err($api.error($api.$function.name, status)),
        }
    };
}
pub(super) use call;

impl HipApi {
    /// ROCm's major and minor numbers.
    pub fn release(&self) -> Result<(c_int, c_int)> {
        let mut version = 0;
        // SAFETY: the pointer is valid.
        unsafe { call!(self, version(&mut version))? };
        Ok((version / 10_000_000, version / 100_000 % 100))
    }

    pub fn error(&self, function: &str, status: c_int) -> Error {
        // SAFETY: every status, known or not, has a static description.
        let description = unsafe { CStr::from_ptr((self.describe.function)(status)) };
        driver_error(function, status, &description.to_string_lossy())
    }
}

#[cfg(test)]
mod tests {
    use std::mem::offset_of;

    use super::*;

    #[test]
    #[ignore = "needs HIP's library"]
    fn every_function_resolves() {
        let error = api().unwrap().error("hipMalloc", 2);
        assert_eq!(error.to_string(), "hipMalloc failed: out of memory (error 2)");
    }

    #[test]
    #[ignore = "needs the include folders of ROCm 6 or 7 in KERNITE_HIP_HEADERS"]
    fn tables_match_the_headers() {
        let constants = [
            ("hipErrorNoDevice", ERROR_NO_DEVICE),
            ("hipErrorInvalidDevice", ERROR_INVALID_DEVICE),
            ("hipStreamNonBlocking", STREAM_NON_BLOCKING as c_int),
            ("(int)hipHostMallocNonCoherent", PINNED_COARSE_GRAINED as c_int),
            ("(int)hipEventReleaseToSystem", EVENT_RELEASE_TO_SYSTEM as c_int),
            ("hipMemcpyDefault", COPY_ANY_DIRECTION),
            ("hipMemAdviseSetCoarseGrain", ADVICE_COARSE_GRAINED),
            ("hipDeviceAttributeConcurrentManagedAccess", ATTRIBUTE_CONCURRENT_MANAGED),
            ("hipDeviceAttributeCooperativeLaunch", ATTRIBUTE_COOPERATIVE_LAUNCH),
            ("hipDeviceAttributeMultiprocessorCount", ATTRIBUTE_MULTIPROCESSORS),
            ("hipDeviceAttributeMaxSharedMemoryPerBlock", ATTRIBUTE_SHARED_BYTES),
            ("hipDeviceAttributeWarpSize", ATTRIBUTE_WARP_SIZE),
            ("hipDeviceAttributeMemoryPoolsSupported", ATTRIBUTE_MEMORY_POOLS),
        ];
        let fields = [
            ("hipDeviceProp_t, name", offset_of!(Properties, name)),
            ("hipDeviceProp_t, totalGlobalMem", offset_of!(Properties, total_bytes)),
            ("hipDeviceProp_t, gcnArchName", offset_of!(Properties, architecture)),
            ("hipMemsetParams, elementSize", offset_of!(FillNode, width)),
            ("hipMemsetParams, height", offset_of!(FillNode, rows)),
            ("hipMemsetParams, value", offset_of!(FillNode, word)),
            ("hipMemsetParams, width", offset_of!(FillNode, count)),
            ("hipKernelNodeParams, blockDim", offset_of!(LaunchNode, threads)),
            ("hipKernelNodeParams, extra", offset_of!(LaunchNode, extra)),
            ("hipKernelNodeParams, func", offset_of!(LaunchNode, function)),
            ("hipKernelNodeParams, gridDim", offset_of!(LaunchNode, blocks)),
            ("hipKernelNodeParams, kernelParams", offset_of!(LaunchNode, parameters)),
            ("hipKernelNodeParams, sharedMemBytes", offset_of!(LaunchNode, shared_bytes)),
        ];
        let constants = constants.map(|(name, value)| (name.to_owned(), value.into()));
        let fields = fields.map(|(field, offset)| (format!("offsetof({field})"), offset as i64));
        crate::backend::gpu::headers::check(
            "KERNITE_HIP_HEADERS",
            "#define __HIP_PLATFORM_AMD__\n\
             #include <hip/hip_runtime_api.h>\n#include <hip/hiprtc.h>",
            // SAFETY: the functions are not called.
            |resolve| unsafe {
                fill(resolve).unwrap();
                super::super::hiprtc::fill(resolve).unwrap();
            },
            [
                "hipErrorOutOfMemory",
                "hipErrorNotFound",
                "hipErrorNotReady",
                "hipStreamCaptureModeRelaxed",
                "hipEventDisableTiming",
                "hipHostMallocPortable",
                "hipHostMallocMapped",
                "hipMemAttachGlobal",
                "hipCpuDeviceId",
                "hipMemPoolAttrReleaseThreshold",
                "hipLimitStackSize",
                "HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK",
                "HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES",
                "HIP_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES",
                "HIP_FUNC_ATTRIBUTE_NUM_REGS",
            ],
            &[constants.as_slice(), &fields].concat(),
        );
    }
}
