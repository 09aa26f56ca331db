//! A launch in progress, and how its blocks are spread over the cores.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use kernite_abi::IdBytes;
use kernite_abi::atomics::{ACTIVE_LANES, WATCHED};
use parking_lot::Mutex;

use super::checker::footprint::Footprints;
use super::checker::image::{self, Entry};
use super::checker::snapshot::Snapshot;
use super::cooperation::Cooperation;
use super::options::CpuOptions;
use super::signals::Unblocked;
use super::stacks::Stacks;
use super::worker::Worker;
use super::{cores, overflow, panics, preemption};
use crate::backend::{Access, ConstantValues, Launch};
use crate::image::registry::Compiled;
use crate::kernel::mailbox::Mailbox;
use crate::{Dim3, Error, Result};

/// What the blocks of one launch share.
pub struct Running<'a> {
    pub launch: &'a Launch,
    pub accesses: &'a [Access],
    pub mailbox: &'a Mailbox,
    pub options: CpuOptions,
    /// What the kernel may do with atomics, as bits of [`kernite_abi::atomics`].
    pub atomics: u8,
    /// What runs in place of the native function, so that the checker sees the atomics, or
    /// so that active lanes can be told.
    pub image: Option<Entry>,
    /// Whether the checker has seen it reach memory that no [`Snapshot`] holds.
    pub has_pointers: &'a AtomicBool,
    /// Whether a timer pauses the threads that may be spinning.
    pub is_preemptive: bool,
    /// The buffers of atomics that it reaches through constants.
    pub resident_atomics: Vec<Access>,
    /// What the blocks that have ended used, if several cores check them.
    pub footprints: Option<Mutex<Footprints>>,
    /// The constants that have a value on the device. The others have their initial value.
    pub constants: &'a [(IdBytes, usize)],
    pub blocks: usize,
    workers: usize,
    /// The rank of the first block that no worker has claimed.
    unclaimed: AtomicUsize,
    failure: OnceLock<Error>,
}

// SAFETY: the packed arguments are only read, and hold only what threads may share.
unsafe impl Sync for Running<'_> {}

/// Runs every block, and returns the first failure.
pub fn run(
    launch: &Launch,
    accesses: &[Access],
    mailbox: &Mailbox,
    options: CpuOptions,
    values: &ConstantValues,
    constants: &[(IdBytes, usize)],
) -> Result<()> {
    let blocks = Dim3::from_u32(launch.shape.blocks).volume();
    let threads = blocks * Dim3::from_u32(launch.shape.threads).volume();
    let atomics = launch.compiled.map_or(u8::MAX, |compiled| compiled.atomics);
    let has_pointers = &AtomicBool::new(false);
    let run_with = |options: CpuOptions, cores: usize, image: Option<Entry>, mailbox: &Mailbox| {
        // The checker pauses an image's threads by their atomics.
        let is_preemptive = atomics & WATCHED != 0 && !(image.is_some() && options.is_checked());
        let signals = [
            overflow::guard(launch),
            is_preemptive.then(|| preemption::SIGNAL.install()),
            cfg!(panic = "abort").then(|| panics::ABORT.install()),
        ];
        let bindings = values.values().flat_map(|value| &value.bindings);
        let of_atomics = bindings.filter(|it| it.holds_atomics).map(|it| it.access);
        let running = Running {
            launch,
            accesses,
            mailbox,
            options,
            atomics,
            image,
            has_pointers,
            is_preemptive,
            resident_atomics: of_atomics.filter(|access| accesses.contains(access)).collect(),
            footprints: (options.is_checked() && cores > 1).then(Mutex::default),
            constants,
            blocks,
            workers: cores.min(blocks),
            unclaimed: AtomicUsize::new(0),
            failure: OnceLock::new(),
        };
        if launch.shape.is_cooperative || running.cluster() > 1 {
            let together = if running.cluster() > 1 { running.cluster() } else { blocks };
            // Two launches that each had a part of their stacks would wait for each other.
            let mut stacks = Stacks::default();
            stacks.reserve(threads / blocks * together);
            let team = Cooperation::new(&running, together);
            for first in (0..blocks).step_by(together).take_while(|_| !running.has_failed()) {
                team.reset();
                let run_block = |rank| {
                    let _unblocked = Unblocked::new(&signals)?;
                    Worker::run(&running, Some((&team, first + rank)))?;
                    running.failure.get().cloned().map_or(Ok(()), Err)
                };
                cores::run_together(together, &run_block, &|error| {
                    running.fail(error);
                    team.wake();
                });
            }
        } else {
            cores::run_copies(running.workers, &|| {
                let _unblocked = Unblocked::new(&signals)?;
                Worker::run(&running, None)
            })?;
        }
        running.failure.into_inner().map_or(Ok(()), Err)
    };
    let run_on = |cores| run_with(options, cores, None, mailbox);
    // SAFETY: the launch has these buffers to itself, and no thread of it runs meanwhile.
    let take_snapshot = || unsafe { Snapshot::take(accesses, threads) };

    let is_watched = options.is_checked() && atomics & WATCHED != 0;
    let asks_for_lanes =
        |kernel: &Compiled| atomics & ACTIVE_LANES != 0 && kernel.host_image.is_some();
    if let Some(kernel) = launch.compiled.filter(|kernel| is_watched || asks_for_lanes(kernel)) {
        if !options.is_checked() {
            return run_with(options, cores::count(), Some(image::entry(kernel)?), mailbox);
        }
        let (image, snapshot) = (image::entry(kernel)?, take_snapshot());
        let Err(failure) = run_with(options, 1, Some(image), mailbox) else { return Ok(()) };
        // An image formats no values. The native function does, if the same thread panics there.
        let culprit = |error: &Error| error.fault().map(|fault| (fault.block, fault.thread));
        let may_repeat = failure.fault().is_some() && !has_pointers.load(Relaxed);
        let repeated = snapshot.filter(|_| may_repeat).and_then(|snapshot| {
            // SAFETY: as above.
            unsafe { snapshot.restore() };
            run_with(options.unchecked(), 1, None, &super::empty_mailbox()).err()
        });
        return Err(repeated.filter(|it| culprit(it) == culprit(&failure)).unwrap_or(failure));
    } else if blocks == 1 || launch.shape.is_cooperative || launch.descriptor.options.cluster > 1 {
        return run_on(1);
    } else if !options.is_checked() {
        return run_on(cores::count());
    }

    // The checker's results must repeat. Without atomics, the order of the blocks matters only if
    // the launch fails. It then runs again from the start, with the blocks in order.
    let cores = cores::count();
    match (atomics == 0 && cores > 1).then(take_snapshot).flatten() {
        Some(snapshot) => run_on(cores).or_else(|failure| {
            // SAFETY: as above.
            unsafe { snapshot.restore() };
            // A kernel that takes a raw pointer has only been stopped, before it could use that.
            run_on(1).and(if has_pointers.load(Relaxed) { Ok(()) } else { Err(failure) })
        }),
        None => run_on(1),
    }
}

impl Running<'_> {
    /// The blocks of a cluster.
    #[inline]
    pub fn cluster(&self) -> usize {
        self.launch.descriptor.options.cluster
    }

    /// The ranks of the next blocks to run, fewer as the end nears.
    ///
    /// They go out in order, so a block may spin on what an earlier one is to write.
    pub fn claim(&self) -> Option<Range<usize>> {
        let end = |start: usize| start + (self.blocks - start).div_ceil(4 * self.workers);
        let claim = |start| (start < self.blocks).then(|| end(start));
        self.unclaimed.try_update(Relaxed, Relaxed, claim).ok().map(|start| start..end(start))
    }

    #[inline(always)]
    pub fn has_failed(&self) -> bool {
        self.failure.get().is_some()
    }

    /// Keeps `error`, if it is the first.
    #[cold]
    pub fn fail(&self, error: Error) {
        let _ = self.failure.set(error);
    }
}
