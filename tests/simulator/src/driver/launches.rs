//! Launches.

use std::ffi::{c_int, c_uint};
use std::slice;
use std::sync::Arc;

use super::graphs::Work;
use super::{Driver, Handle, Result, Status, call, current, find};
use crate::link::Extent;
use crate::machine::Launch;
use crate::settings::MULTIPROCESSORS;

const MAX_BLOCKS: [u32; 3] = [i32::MAX as u32, 65535, 65535];
const MAX_THREADS: [u32; 3] = [1024, 1024, 64];
const MAX_CLUSTER_BLOCKS: u32 = 8;

/// The first fields of `CUDA_KERNEL_NODE_PARAMS`.
#[repr(C)]
pub struct Request {
    pub function: Handle,
    pub blocks: [u32; 3],
    pub threads: [u32; 3],
    pub shared_bytes: u32,
    pub parameters: *const *const u8,
}

impl Driver {
    /// # Safety
    ///
    /// The request must point to a value for each of the function's parameters.
    pub unsafe fn prepare(&mut self, request: &Request) -> Result<Arc<Launch>> {
        let function = find(&mut self.functions, request.function, "function")?;
        let (module, entry, device) =
            (function.module.clone(), function.entry(), &self.devices[function.module.device]);
        let Request { blocks, threads, .. } = *request;
        let is_within = |sizes: [u32; 3], limits| {
            sizes.into_iter().zip(limits).all(|(size, limit)| (1..=limit).contains(&size))
        };
        let (volume, dynamic_bytes) = (
            threads.iter().fold(1_u32, |all, &it| all.saturating_mul(it)) as usize,
            request.shared_bytes as usize,
        );
        if !is_within(blocks, MAX_BLOCKS)
            || !is_within(threads, MAX_THREADS)
            || volume > entry.max_threads
            || entry.required_threads.is_some_and(|required| required != threads)
            || dynamic_bytes > function.max_dynamic_shared_bytes
        {
            let shape = format!(
                "{blocks:?} blocks of {threads:?} threads with {dynamic_bytes} bytes of shared memory"
            );
            return Err(
                Status::InvalidValue.because(format!("`{}` cannot have {shape}", entry.name))
            );
        }
        let cluster = entry.cluster;
        if cluster.iter().product::<u32>() > MAX_CLUSTER_BLOCKS
            || (0..3).any(|axis| !blocks[axis].is_multiple_of(cluster[axis]))
        {
            let why = format!("{blocks:?} blocks cannot form clusters of {cluster:?}");
            return Err(Status::InvalidClusterSize.because(why));
        }
        if request.parameters.is_null() && !entry.parameters.is_empty() {
            return Err(
                Status::NotSupported.reported("the simulator lacks parameters in one buffer")
            );
        }
        let mut parameters = vec![0; entry.parameters.last().map_or(0, |it| it.end() as usize)];
        for (n, &Extent { start, len, .. }) in entry.parameters.iter().enumerate() {
            // SAFETY: the caller vouches for the value.
            let value = unsafe { slice::from_raw_parts(*request.parameters.add(n), len) };
            parameters[start as usize..][..len].copy_from_slice(value);
        }
        let dynamic = Extent {
            name: "the dynamic shared memory".into(),
            start: module.dynamic_shared,
            len: dynamic_bytes,
        };
        Ok(Arc::new(Launch {
            entry: function.entry,
            blocks,
            threads,
            parameters,
            shared: entry.shared.iter().cloned().chain([dynamic]).collect(),
            stack_bytes: entry.local_bytes + if entry.has_calls { device.stack_limit } else { 0 },
            resident_blocks: MULTIPROCESSORS
                * device.processor.occupancy(volume, entry.shared_bytes + dynamic_bytes),
            module,
        }))
    }

    pub fn launch(&mut self, launch: Arc<Launch>, stream: Handle) -> Result {
        if self.stream(stream)?.1.device != launch.module.device {
            let name = &launch.entry().name;
            return Err(Status::InvalidHandle
                .reported(format!("`{name}` is launched in a stream of another device")));
        }
        self.start(stream, Work::Launch(launch))
    }
}

/// # Safety
///
/// As for [`Driver::prepare`].
#[unsafe(no_mangle)]
unsafe extern "C" fn cuLaunchKernel(
    function: Handle,
    blocks_x: c_uint,
    blocks_y: c_uint,
    blocks_z: c_uint,
    threads_x: c_uint,
    threads_y: c_uint,
    threads_z: c_uint,
    shared_bytes: c_uint,
    stream: Handle,
    parameters: *const *const u8,
    _extra: *const *const u8,
) -> c_int {
    let (blocks, threads) = ([blocks_x, blocks_y, blocks_z], [threads_x, threads_y, threads_z]);
    // SAFETY: the caller's contract is the same.
    unsafe {
        start(&Request { function, blocks, threads, shared_bytes, parameters }, stream, false)
    }
}

/// # Safety
///
/// As for [`Driver::prepare`].
#[unsafe(no_mangle)]
unsafe extern "C" fn cuLaunchCooperativeKernel(
    function: Handle,
    blocks_x: c_uint,
    blocks_y: c_uint,
    blocks_z: c_uint,
    threads_x: c_uint,
    threads_y: c_uint,
    threads_z: c_uint,
    shared_bytes: c_uint,
    stream: Handle,
    parameters: *const *const u8,
) -> c_int {
    let (blocks, threads) = ([blocks_x, blocks_y, blocks_z], [threads_x, threads_y, threads_z]);
    // SAFETY: the caller's contract is the same.
    unsafe { start(&Request { function, blocks, threads, shared_bytes, parameters }, stream, true) }
}

/// # Safety
///
/// As for [`Driver::prepare`].
unsafe fn start(request: &Request, stream: Handle, is_cooperative: bool) -> c_int {
    call(|driver| {
        // SAFETY: the caller's contract is the same.
        let launch = unsafe { driver.prepare(request)? };
        let blocks: usize = launch.blocks.into_iter().map(|it| it as usize).product();
        if is_cooperative && blocks > launch.resident_blocks {
            return Err(
                Status::CooperativeLaunchTooLarge.because("too many blocks in cooperative launch")
            );
        }
        if launch.module.device != current()? {
            return Err(Status::InvalidContext.because("the function is of another context"));
        }
        driver.launch(launch, stream)
    })
}
