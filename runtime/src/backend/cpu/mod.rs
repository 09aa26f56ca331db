//! The CPU device, which runs a kernel as the native function that it is.

mod block;
pub mod intrinsics;
mod memory;
mod panics;
mod stacks;

use std::num::NonZero;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{LazyLock, OnceLock, mpsc};
use std::time::{Duration, Instant};

use kernite_abi::IdBytes;
use parking_lot::Mutex;
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use self::block::Worker;
use self::memory::HostMemory;
use super::{Backend, Launch, Memory, Properties};
use crate::host::masters::Masters;
use crate::host::print;
use crate::kernel::mailbox::Mailbox;
use crate::{DeviceKind, Dim3, Error, ErrorKind, Result};

/// More than any GPU gives a block, so that what runs on one runs here.
const MAX_SHARED_BYTES: usize = 256 << 10;

pub struct Cpu {
    properties: Properties,
    mailbox: Mutex<Box<Mailbox>>,
}

/// What the blocks of one launch share.
struct Running<'a> {
    launch: &'a Launch,
    mailbox: &'a Mailbox,
    /// The constants that have a master copy. The others have their initial value.
    constants: Vec<(IdBytes, usize)>,
    failure: OnceLock<Error>,
}

// SAFETY: the packed arguments are only read, and hold only what threads may share.
unsafe impl Sync for Running<'_> {}

impl Cpu {
    pub fn new() -> Self {
        let threads = std::thread::available_parallelism().map_or(1, NonZero::get);
        let properties = Properties {
            name: format!("CPU ({threads} {})", if threads == 1 { "thread" } else { "threads" }),
            kind: DeviceKind::Cpu,
            max_shared_bytes: MAX_SHARED_BYTES,
        };
        // SAFETY: all zeros is an empty mailbox.
        let mailbox = unsafe { Box::new_zeroed().assume_init() };
        Self { properties, mailbox: Mutex::new(mailbox) }
    }
}

impl Backend for Cpu {
    fn properties(&self) -> &Properties {
        &self.properties
    }

    fn memory(&self) -> &dyn Memory {
        &HostMemory
    }

    unsafe fn launch(&self, launch: &Launch, masters: &mut Masters) -> Result<()> {
        panics::install_hook();
        let mailbox = self.mailbox.lock();
        let constants = masters.addresses().collect();
        let running = Running { launch, mailbox: &mailbox, constants, failure: OnceLock::new() };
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

    fn wait(&self) -> Result<()> {
        Ok(())
    }

    fn time(&self, work: &mut dyn FnMut() -> Result<()>) -> Result<Duration> {
        let start = Instant::now();
        work()?;
        Ok(start.elapsed())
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
