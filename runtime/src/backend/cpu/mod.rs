//! The CPU device, which runs a kernel as the native function that it is.

mod checker;
mod constants;
mod cooperation;
mod cores;
mod current;
mod intrinsics;

pub mod looping;
mod memory;
pub mod options;
mod overflow;
mod panics;
mod places;
mod preemption;
pub mod process;
mod registers;
mod running;
mod schedule;
mod shared;
mod signals;
mod stacks;
mod worker;

use std::collections::HashSet;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use kernite_abi::MAX_BLOCK_THREADS;
use parking_lot::{Mutex, MutexGuard};

use self::constants::Constants;
use self::options::CpuOptions;
use self::process::ForkCheck;
use super::gpu::graph::Executable;
use super::library::Handle;
use super::{Call, Driver, EntryPoint, LoadedImage, Node, StreamId, Streams, Uses, start_each};
use crate::image::print;
use crate::image::registry::Compiled;
use crate::kernel::mailbox::Mailbox;
use crate::{DeviceInfo, DeviceKind, Error, ErrorKind, Resources, Result};

/// More than any GPU gives a block, so that what runs on one runs here.
const MAX_SHARED_BYTES: usize = 256 << 10;

pub struct Cpu {
    info: DeviceInfo,
    options: CpuOptions,
    /// Locked for the whole of a launch.
    mailbox: Mutex<Box<Mailbox>>,
    fork_check: ForkCheck,
    constants: Mutex<Constants>,
    allocations: AtomicUsize,
    /// The numbers of the allocations that are [exposed](constants).
    exposed: Mutex<HashSet<usize>>,
}

impl Cpu {
    pub fn new(options: CpuOptions) -> Self {
        let (info, mailbox) = (Self::describe(options), Mutex::new(empty_mailbox()));
        let (fork_check, constants, allocations, exposed) = Default::default();
        Self { info, options, mailbox, fork_check, constants, allocations, exposed }
    }

    /// Keeps out other launches.
    fn lock(&self) -> Result<MutexGuard<'_, Box<Mailbox>>> {
        self.fork_check.check(|| self.mailbox.is_locked())?;
        Ok(self.mailbox.lock())
    }

    pub fn describe(options: CpuOptions) -> DeviceInfo {
        let threads = cores::count();
        DeviceInfo {
            kind: DeviceKind::Cpu,
            ordinal: 0,
            is_checker: options.is_checked(),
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

fn empty_mailbox() -> Box<Mailbox> {
    // SAFETY: all zeros is an empty mailbox.
    unsafe { Box::new_zeroed().assume_init() }
}

impl Streams for Cpu {}

impl Driver for Cpu {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn load(&self, _: &'static str, compiled: Option<&'static Compiled>) -> Result<LoadedImage> {
        let resources = Resources {
            registers: 0,
            shared_bytes: compiled.map_or(0, |compiled| compiled.shared_bytes),
            local_bytes: 0,
            max_block_threads: MAX_BLOCK_THREADS,
        };
        let entry =
            EntryPoint { handle: Handle::NULL, resources, stack_bytes: 0, thread_shared_bytes: 0 };
        let proved = Err("the CPU device runs no image");
        Ok(LoadedImage { entry, proved, tag: 0, constant_copies: Vec::new() })
    }

    fn resident_blocks(&self, _: &EntryPoint, threads: usize, _: usize) -> Result<usize> {
        Ok(cooperation::most_blocks(threads))
    }

    unsafe fn launch(
        &self,
        _: StreamId,
        call: &Call<'_>,
        (accesses, values): Uses<'_>,
    ) -> Result<()> {
        let Call::Rust(launch) = call else { unreachable!("only a GPU loads a `Program`") };
        if current::is_in_kernel() {
            return Err(Error::new(ErrorKind::Unsupported, "a kernel cannot launch another"));
        }
        panics::install_hook();
        let mailbox = self.lock()?;
        let constants = self.constants.lock().refresh(values)?;
        let outcome = running::run(launch, accesses, &mailbox, self.options, values, &constants);
        // No build has looked at the code of a kernel that has no images.
        if outcome.is_err() || launch.compiled.is_none() {
            self.constants.lock().expose();
            let bindings = values.values().flat_map(|value| &value.bindings);
            self.exposed.lock().extend(bindings.map(|binding| binding.access.allocation));
        }

        let claimed = mailbox.header.printed_words.swap(0, Relaxed);
        let lines = mailbox.lines.iter().take(claimed as usize);
        print::flush(&lines.map(|word| word.swap(0, Relaxed)).collect::<Vec<_>>(), claimed);
        outcome
    }

    unsafe fn launch_graph<'a>(
        &self,
        stream: StreamId,
        nodes: &mut dyn FnMut() -> Result<Vec<Node<'a>>>,
        _: &mut Vec<Executable>,
        uses: Uses<'_>,
    ) -> Result<()> {
        // SAFETY: the caller's contract is the same.
        unsafe { start_each(self, stream, nodes()?, uses) }
    }
}
