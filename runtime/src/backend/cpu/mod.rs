//! The CPU device, which runs a kernel as the native function that it is.

mod block;
pub mod intrinsics;
mod lanes;
mod memory;
pub mod options;
mod panics;
mod schedule;
mod stacks;

use std::num::NonZero;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{LazyLock, OnceLock, mpsc};

use kernite_abi::{IdBytes, MAX_BLOCK_THREADS};
use parking_lot::Mutex;
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use self::block::Worker;
use self::options::CpuOptions;
use super::gpu::Gpu;
use super::library::Handle;
use super::{Access, Backend, Call, EntryPoint, Lane, Launch, Loaded};
use crate::host::masters::Masters;
use crate::host::print;
use crate::host::registry::Compiled;
use crate::kernel::mailbox::Mailbox;
use crate::{DeviceInfo, DeviceKind, Dim3, Error, ErrorKind, Resources, Result};

/// More than any GPU gives a block, so that what runs on one runs here.
const MAX_SHARED_BYTES: usize = 256 << 10;

pub struct Cpu {
    info: DeviceInfo,
    /// Locked for the whole of a launch.
    mailbox: Mutex<Box<Mailbox>>,
    allocations: AtomicUsize,
}

/// What the blocks of one launch share.
struct Running<'a> {
    launch: &'a Launch,
    mailbox: &'a Mailbox,
    warp_size: usize,
    /// The constants that have a master copy. The others have their initial value.
    constants: Vec<(IdBytes, usize)>,
    failure: OnceLock<Error>,
}

// SAFETY: the packed arguments are only read, and hold only what threads may share.
unsafe impl Sync for Running<'_> {}

impl Cpu {
    pub fn new(options: CpuOptions) -> Self {
        // SAFETY: all zeros is an empty mailbox.
        let mailbox = Mutex::new(unsafe { Box::new_zeroed().assume_init() });
        Self { info: Self::describe(options), mailbox, allocations: AtomicUsize::new(0) }
    }

    pub fn describe(options: CpuOptions) -> DeviceInfo {
        let threads = std::thread::available_parallelism().map_or(1, NonZero::get);
        DeviceInfo {
            kind: DeviceKind::Cpu,
            ordinal: 0,
            name: options.device_name(threads),
            target: std::env::consts::ARCH.into(),
            total_bytes: memory::system_bytes(libc::_SC_PHYS_PAGES),
            multiprocessors: threads,
            warp_size: options.warp_size(),
            max_shared_bytes: MAX_SHARED_BYTES,
            max_axis_threads: u64::MAX,
        }
    }
}

impl Backend for Cpu {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn gpu(&self) -> Option<&Gpu> {
        None
    }

    fn load(&self, _: &'static str, compiled: Option<&'static Compiled>) -> Result<Loaded> {
        let resources = Resources {
            registers: 0,
            shared_bytes: compiled.map_or(0, |compiled| compiled.shared_bytes),
            local_bytes: 0,
            max_block_threads: MAX_BLOCK_THREADS,
        };
        let entry = EntryPoint { handle: Handle::NULL, resources };
        Ok(Loaded { entry, tag: 0, constant_copies: Vec::new() })
    }

    unsafe fn launch(
        &self,
        _: Lane,
        call: &Call<'_>,
        _: &[Access],
        masters: &Masters,
    ) -> Result<()> {
        let Call::Rust(launch) = call else { unreachable!("only a GPU loads a `Program`") };
        panics::install_hook();
        let mailbox = self.mailbox.lock();
        let constants = masters.addresses().collect();
        let warp_size = self.info.warp_size;
        let running =
            Running { launch, mailbox: &mailbox, warp_size, constants, failure: OnceLock::new() };
        let blocks = Dim3::from_u32(launch.shape.blocks).volume();
        run_in_pool(&|| {
            let worker = || Worker::new(&running);
            // `None` stops the loop at the first failure, which `running` holds.
            (0..blocks).into_par_iter().try_for_each_init(worker, |worker, block| {
                worker.run(block);
                running.failure.get().is_none().then_some(())
            });
        })?;

        let claimed = mailbox.header.printed_words.swap(0, Relaxed);
        let lines = mailbox.lines.iter().take(claimed as usize);
        print::flush(&lines.map(|word| word.swap(0, Relaxed)).collect::<Vec<_>>(), claimed);
        running.failure.into_inner().map_or(Ok(()), Err)
    }
}

/// Runs `work` on the device's own pool and blocks until it is done.
///
/// `ThreadPool::install` would let a caller from another pool take up its other jobs meanwhile,
/// and one of those could want the locks that the caller holds.
fn run_in_pool(work: &(dyn Fn() + Sync)) -> Result<()> {
    static POOL: LazyLock<Result<ThreadPool>> = LazyLock::new(|| {
        let pool = ThreadPoolBuilder::new().thread_name(|n| format!("kernite-{n}")).build();
        pool.map_err(|error| {
            Error::new(ErrorKind::NoDevice, format!("cannot start the CPU's threads: {error}"))
        })
    });
    let pool = POOL.as_ref().map_err(Error::clone)?;
    // SAFETY: this function returns only once the job has dropped `done`, after its last use of
    // `work`.
    let work: &'static (dyn Fn() + Sync) = unsafe { std::mem::transmute(work) };
    let (done, finished) = mpsc::channel::<()>();
    pool.spawn(move || {
        work();
        drop(done);
    });
    let _ = finished.recv();
    Ok(())
}
