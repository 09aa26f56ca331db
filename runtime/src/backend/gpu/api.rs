//! The calls and constants that CUDA's driver API and HIP have in common.

use std::ffi::{c_char, c_int, c_uint};
use std::mem::MaybeUninit;

use crate::backend::library::{Handle, table};

table! {
    /// Each vendor fills this with its own functions. A `usize` is a size or an address.
    Api {
        memory_info(*mut usize, *mut usize),
        allocate(*mut usize, usize),
        free(usize),
        allocate_async(*mut usize, usize, Handle),
        free_async(usize, Handle),
        allocate_pinned(*mut usize, usize, c_uint),
        free_pinned(usize),
        allocate_managed(*mut usize, usize, c_uint),
        prefetch(usize, usize, c_int, Handle),
        default_pool(*mut Handle, c_int),
        pool_attribute(Handle, c_int, Handle),
        set_pool_attribute(Handle, c_int, Handle),
        fill_8(usize, MaybeUninit<u8>, usize, Handle),
        fill_16(usize, MaybeUninit<u16>, usize, Handle),
        fill_32(usize, MaybeUninit<u32>, usize, Handle),

        context_synchronize(),
        exchange_capture_mode(*mut c_int),
        stream_is_capturing(Handle, *mut c_int),
        stream_synchronize(Handle),
        stream_wait_event(Handle, Handle, c_uint),
        event_create(*mut Handle, c_uint),
        event_destroy(Handle),
        event_record(Handle, Handle),
        event_query(Handle),
        event_synchronize(Handle),
        event_elapsed(*mut f32, Handle, Handle),

        module_unload(Handle),
        module_function(*mut Handle, Handle, *const c_char),
        module_variable(*mut usize, *mut usize, Handle, *const c_char),
        function_attribute(*mut c_int, c_int, Handle),
        active_blocks(*mut c_int, Handle, c_int, usize),
        limit(*mut usize, c_int),
        set_limit(c_int, usize),
        launch(
            Handle, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, Handle,
            *const *const u8, *const *const u8
        ),
        launch_cooperative(
            Handle, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, Handle,
            *const *const u8
        ),

        graph_create(*mut Handle, c_uint),
        graph_destroy(Handle),
        graph_instantiate(*mut Handle, Handle, u64),
        graph_launch(Handle, Handle),
        executable_destroy(Handle),
    }
}

pub const ERROR_OUT_OF_MEMORY: c_int = 2;
pub const ERROR_NOT_FOUND: c_int = 500;
pub const ERROR_NOT_READY: c_int = 600;

pub const STREAM_PER_THREAD: usize = 2;
pub const CAPTURE_MODE_RELAXED: c_int = 2;
pub const EVENT_DISABLE_TIMING: c_uint = 2;
pub const PINNED_PORTABLE: c_uint = 1;
pub const PINNED_MAPPED: c_uint = 2;
pub const MANAGED_FOR_ALL_STREAMS: c_uint = 1;
pub const DEVICE_HOST: c_int = -1;
pub const POOL_RELEASE_THRESHOLD: c_int = 4;
pub const LIMIT_STACK_SIZE: c_int = 0;

pub const FUNCTION_MAX_THREADS: c_int = 0;
pub const FUNCTION_SHARED_BYTES: c_int = 1;
pub const FUNCTION_LOCAL_BYTES: c_int = 3;
pub const FUNCTION_REGISTERS: c_int = 4;
