//! The table of calls that CUDA and HIP share, written on OpenCL's.
//!
//! A stream is a queue. An event, a module, a function and a graph are each the address of a value here.

use std::cell::Cell;
use std::ffi::{CStr, c_char, c_int, c_uint};
use std::mem::MaybeUninit;
use std::ptr::{null, null_mut};
use std::sync::Arc;

use parking_lot::Mutex;

use super::api::{self, Outcome, Refusal, ask, call};
use super::hardware::Hardware;
use super::kernel::Kernel;
use super::program::Program;
use crate::backend::gpu::api::{self as shared, Api};
use crate::backend::gpu::transfer::Transfer;
use crate::backend::library::{Handle, Symbol};
use crate::dim::Shape;

thread_local! {
    /// The device that this thread's calls go to.
    pub static CURRENT: Cell<Option<&'static Hardware>> = const { Cell::new(None) };
    /// The call of OpenCL's behind the latest failure.
    pub static REFUSED: Cell<&'static str> = const { Cell::new("") };
}

/// One operation of a graph. OpenCL's own command buffers are provisional, so a graph replays its calls.
#[derive(Clone)]
pub enum Step {
    Launch(Handle, Shape, Vec<Vec<MaybeUninit<u8>>>),
    Transfer(Transfer),
}

/// An event of OpenCL's belongs to one command, so each recording makes another.
type Event = Mutex<Option<Arc<Marker>>>;

struct Marker(&'static Hardware, Handle);

impl Drop for Marker {
    fn drop(&mut self) {
        // SAFETY: the event is not used again. A failure means a broken context.
        let _ = unsafe { call!(self.0.core.release_event, self.1) };
    }
}

pub fn into_handle<T>(value: T) -> Handle {
    Handle(Box::into_raw(Box::new(value)).cast())
}

/// # Safety
///
/// `handle` must be that of a `T`, which is not used again.
unsafe fn destroy<T>(handle: Handle) -> Outcome {
    // SAFETY: the caller's contract is the same.
    drop(unsafe { Box::from_raw(handle.0.cast::<T>()) });
    Ok(())
}

/// # Safety
///
/// `event` must be live.
unsafe fn marker(event: Handle) -> Outcome<Arc<Marker>> {
    // SAFETY: the caller's contract is the same.
    let latest = unsafe { &*event.0.cast::<Event>() }.lock().clone();
    latest.ok_or(Refusal("a use of an event that was never recorded", api::INVALID_OPERATION))
}

/// Fills the table. Each body may use the current device under the name between the bars.
macro_rules! calls {
    (|$hardware:ident| $($name:ident($($parameter:tt: $type:ty),*) $body:expr;)*) => {
        pub static CALLS: Api = Api {$($name: {
            unsafe extern "C" fn function($($parameter: $type),*) -> c_int {
                #[allow(unused_variables)]
                let $hardware = CURRENT.get().expect("a device is current");
                // SAFETY: the caller keeps the contract that the call has in CUDA.
                #[allow(unused_unsafe, clippy::redundant_closure_call)]
                let outcome: Outcome = (|| unsafe { $body })();
                outcome.map_or_else(|Refusal(name, status)| (REFUSED.set(name), status).1, |()| 0)
            }
            Symbol { name: stringify!($name), function }
        },)*};
    };
}

/// For the calls that are made only where a device has their feature, such as a pool.
const ABSENT: Outcome = Err(Refusal("a call that OpenCL does not have", api::INVALID_OPERATION));

calls! { |hardware|
    memory_info(free: *mut usize, total: *mut usize) {
        (*free, *total) = (hardware.free_bytes(), hardware.info.total_bytes);
        Ok(())
    };
    allocate(address: *mut usize, bytes: usize) {
        hardware.allocate(bytes, 1, false).map(|it| *address = it)
    };
    allocate_pinned(address: *mut usize, bytes: usize, _: c_uint) {
        hardware.allocate(bytes, 1, true).map(|it| *address = it)
    };
    free(address: usize) hardware.free(address);
    free_pinned(address: usize) hardware.free(address);
    allocate_async(_: *mut usize, _: usize, _: Handle) ABSENT;
    free_async(_: usize, _: Handle) ABSENT;
    allocate_managed(_: *mut usize, _: usize, _: c_uint) ABSENT;
    prefetch(_: usize, _: usize, _: c_int, _: Handle) ABSENT;
    default_pool(_: *mut Handle, _: c_int) ABSENT;
    pool_attribute(_: Handle, _: c_int, _: Handle) ABSENT;
    set_pool_attribute(_: Handle, _: c_int, _: Handle) ABSENT;
    limit(_: *mut usize, _: c_int) ABSENT;
    set_limit(_: c_int, _: usize) ABSENT;
    fill_8(to: usize, word: MaybeUninit<u8>, count: usize, queue: Handle) {
        hardware.fill(to, (word.as_ptr(), 1), count, queue)
    };
    fill_16(to: usize, word: MaybeUninit<u16>, count: usize, queue: Handle) {
        hardware.fill(to, (word.as_ptr().cast(), 2), count, queue)
    };
    fill_32(to: usize, word: MaybeUninit<u32>, count: usize, queue: Handle) {
        hardware.fill(to, (word.as_ptr().cast(), 4), count, queue)
    };

    context_synchronize() ABSENT;
    exchange_capture_mode(_: *mut c_int) Ok(());
    stream_is_capturing(_: Handle, _: *mut c_int) ABSENT;
    stream_synchronize(queue: Handle) call!(hardware.core.finish, queue);
    stream_wait_event(queue: Handle, event: Handle, _: c_uint) {
        call!(hardware.core.barrier, queue, 1, &marker(event)?.1, null_mut())
    };
    event_create(event: *mut Handle, _: c_uint) {
        *event = into_handle(Event::default());
        Ok(())
    };
    event_destroy(event: Handle) destroy::<Event>(event);
    event_record(event: Handle, queue: Handle) {
        let mut made = Handle::NULL;
        call!(hardware.core.marker, queue, 0, null(), &mut made)?;
        *(*event.0.cast::<Event>()).lock() = Some(Arc::new(Marker(hardware, made)));
        // Another queue may wait only for what has been flushed.
        call!(hardware.core.flush, queue)
    };
    event_query(event: Handle) {
        let query = &hardware.core.event_info;
        match ask!(c_int: query, marker(event)?.1, api::EVENT_COMMAND_EXECUTION_STATUS)? {
            0 => Ok(()),
            status => Err(Refusal(query.name, if status > 0 { shared::ERROR_NOT_READY } else { status })),
        }
    };
    event_synchronize(event: Handle) call!(hardware.core.wait_for_events, 1, &marker(event)?.1);
    event_elapsed(milliseconds: *mut f32, start: Handle, end: Handle) {
        let nanoseconds = |event| ask!(u64: hardware.core.event_time, marker(event)?.1, api::PROFILING_COMMAND_END);
        *milliseconds = nanoseconds(end)?.saturating_sub(nanoseconds(start)?) as f32 / 1e6;
        Ok(())
    };

    module_unload(module: Handle) destroy::<Program>(module);
    module_function(function: *mut Handle, module: Handle, name: *const c_char) {
        (*module.0.cast::<Program>()).kernel(CStr::from_ptr(name)).map(|it| *function = it)
    };
    module_variable(address: *mut usize, bytes: *mut usize, module: Handle, name: *const c_char) {
        let found = (*module.0.cast::<Program>()).constant(CStr::from_ptr(name));
        [*address, *bytes] = found.ok_or(Refusal("the search for a variable", api::INVALID_KERNEL_NAME))?;
        Ok(())
    };
    function_attribute(value: *mut c_int, attribute: c_int, function: Handle) {
        let resources = Kernel::from_handle(function).resources;
        *value = match attribute {
            shared::FUNCTION_MAX_THREADS => resources.max_block_threads,
            shared::FUNCTION_SHARED_BYTES => resources.shared_bytes,
            shared::FUNCTION_LOCAL_BYTES => resources.local_bytes,
            shared::FUNCTION_REGISTERS => resources.registers,
            _ => return ABSENT,
        } as c_int;
        Ok(())
    };
    // OpenCL does not say. A GPU's core holds at least the largest block, and a CPU's runs one of any size.
    active_blocks(blocks: *mut c_int, function: Handle, threads: c_int, dynamic: usize) {
        let resources = Kernel::from_handle(function).resources;
        let by_memory = hardware.info.max_shared_bytes / (resources.shared_bytes + dynamic).max(1);
        let fitting = by_memory.min(resources.max_block_threads / threads as usize);
        *blocks = if hardware.is_gpu { fitting as c_int } else { 0 };
        Ok(())
    };
    launch(
        function: Handle, bx: c_uint, by: c_uint, bz: c_uint, tx: c_uint, ty: c_uint, tz: c_uint, shared: c_uint,
        queue: Handle, arguments: *const *const u8, _: *const *const u8
    ) {
        let (blocks, threads) = ([bx, by, bz], [tx, ty, tz]);
        let shape = Shape { blocks, threads, shared_bytes: shared as usize, is_cooperative: false };
        Kernel::from_handle(function).launch(queue, shape, arguments)
    };
    launch_cooperative(
        _: Handle, _: c_uint, _: c_uint, _: c_uint, _: c_uint, _: c_uint, _: c_uint, _: c_uint,
        _: Handle, _: *const *const u8
    ) ABSENT;

    graph_create(graph: *mut Handle, _: c_uint) {
        *graph = into_handle(Vec::<Step>::new());
        Ok(())
    };
    graph_destroy(graph: Handle) destroy::<Vec<Step>>(graph);
    graph_instantiate(executable: *mut Handle, graph: Handle, _: u64) {
        *executable = into_handle((*graph.0.cast::<Vec<Step>>()).clone());
        Ok(())
    };
    graph_launch(executable: Handle, queue: Handle) {
        (*executable.0.cast::<Vec<Step>>()).iter().try_for_each(|step| match *step {
            Step::Launch(function, shape, ref arguments) => {
                Kernel::from_handle(function).replay(queue, shape, arguments)
            }
            Step::Transfer(Transfer::Fill { to, word, width, count }) => {
                hardware.fill(to, (word.as_ptr().cast(), width), count, queue)
            }
            Step::Transfer(Transfer::Copy { to, from, bytes }) => hardware.copy(to, from, bytes, queue),
        })
    };
    executable_destroy(executable: Handle) destroy::<Vec<Step>>(executable);
}
