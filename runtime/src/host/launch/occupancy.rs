//! What a kernel needs of a device, and the launch shapes that follow from it.

use std::borrow::Cow;

use parking_lot::Mutex;

use super::grid::DynamicShared;
use crate::backend::EntryPoint;
use crate::backend::proved::Proved;
use crate::dim::Shape;
use crate::{CachePreference, Device, Dim3, Error, ErrorKind, Grid, Resources, Result};

/// Of the blocks that fill a multiprocessor equally well, the nearest to this wins. Larger ones
/// leave more of it idle while their last threads finish.
const FAVOURITE_BLOCK_THREADS: usize = 256;

const MAX_REMEMBERED_BLOCKS: usize = 16;

/// The launch shape that keeps the most threads of a kernel running at once.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Occupancy {
    /// The threads of a block. [`Grid::cover`] uses this.
    pub block_threads: usize,
    /// The fewest such blocks that fill the device.
    pub min_blocks: usize,
}

/// What Rust kernels and a `Program`'s have in common on one device.
pub(crate) struct DeviceFunction {
    pub name: Cow<'static, str>,
    pub entry: EntryPoint,
    /// A faster entry point, for some launches, or why there is none.
    pub proved: Result<Proved, &'static str>,
    /// Whether each launch must be cooperative.
    pub has_grid_barrier: bool,
    /// The blocks of a cluster.
    pub cluster: usize,
    /// The only block that the kernel accepts.
    required: Option<Dim3>,
    best_blocks: Mutex<Vec<(DynamicShared, usize)>>,
}

impl DeviceFunction {
    pub fn new(name: Cow<'static, str>, entry: EntryPoint, required: Option<Dim3>) -> Self {
        let proved = Err("it is not a Rust kernel");
        let best_blocks = Mutex::new(Vec::with_capacity(1));
        Self { name, entry, proved, has_grid_barrier: false, cluster: 1, required, best_blocks }
    }

    pub fn fresh_copy(&self) -> Self {
        let (proved, &Self { has_grid_barrier, cluster, .. }) = (self.proved.clone(), self);
        Self {
            proved,
            has_grid_barrier,
            cluster,
            ..Self::new(self.name.clone(), self.entry, self.required)
        }
    }

    /// What the proved entry point uses, if there is one and `is_proved`, or else the general one.
    pub fn resources(&self, proved: Option<&Proved>) -> Resources {
        // A block that is too large for a proved one gets the general one.
        let max_block_threads = self.entry.resources.max_block_threads;
        Resources {
            max_block_threads,
            ..proved.and_then(Proved::latest).unwrap_or(&self.entry).resources
        }
    }

    /// The shape of `grid` for this kernel, or `None` if it is empty.
    pub fn shape(&self, device: &Device, grid: Grid) -> Result<Option<Shape>> {
        let grid = if self.has_grid_barrier { grid.cooperative() } else { grid };
        let fit = |threads: Dim3| {
            self.resident_blocks(device, threads, grid.shared.for_block(threads.volume()))
        };
        let choose = || match self.required {
            Some(block) => Ok(block),
            None => self.best_block(device, grid.shared).map(Dim3::from),
        };
        let (blocks, threads) = grid.divide(self.cluster, choose, fit, |why| self.refuse(why))?;
        if blocks.is_empty() || threads.is_empty() {
            return Ok(None);
        }
        if let Some(required) = self.required.filter(|&required| required != threads) {
            return Err(
                self.refuse(format!("it needs blocks of {required} threads, not {threads}"))
            );
        }
        if self.cluster > 1 && grid.is_cooperative {
            return Err(self.refuse("it has clusters, so its launch cannot be cooperative".into()));
        }
        if !blocks.x.is_multiple_of(self.cluster) {
            return Err(self.refuse(format!(
                "its clusters have {} blocks along x, which does not divide a grid of {blocks}",
                self.cluster
            )));
        }
        let info = device.info();
        let shape = grid.shape(blocks, threads, info).map_err(|why| self.refuse(why))?;
        let Resources { max_block_threads, shared_bytes: fixed, .. } = self.entry.resources;
        if threads.volume() > max_block_threads {
            return Err(self.refuse(format!(
                "its registers or bounds allow {max_block_threads} threads in a block, not {}; \
                 use a smaller block, or declare this one with `#[kernel(block = …)]`",
                threads.volume()
            )));
        }
        if fixed.saturating_add(shape.shared_bytes) > info.max_shared_bytes {
            return Err(self.too_much_shared(device, shape.shared_bytes));
        }
        if shape.is_cooperative
            && let most = fit(threads)?
            && blocks.volume() > most
        {
            let cause = if self.has_grid_barrier {
                "it calls `grid::sync`"
            } else {
                "the launch is cooperative"
            };
            return Err(self.refuse(format!(
                "{cause}, so all its blocks must be resident at once, and {device} holds {most} \
                 of {} threads, not {}; `Grid::resident` asks for that grid",
                threads.volume(),
                blocks.volume(),
            )));
        }
        Ok(Some(shape))
    }

    /// The most blocks that a cooperative launch can have, whichever entry point it gets.
    pub fn resident_blocks(&self, device: &Device, threads: Dim3, shared: usize) -> Result<usize> {
        if self.shape(device, Grid::new(self.cluster, threads).shared_bytes(shared))?.is_none() {
            return Ok(0);
        }
        let threads = threads.volume();
        let mut entries = self.entries().filter(|it| threads <= it.resources.max_block_threads);
        entries.try_fold(usize::MAX, |fewest, entry| {
            device.driver().resident_blocks(entry, threads, shared).map(|own| own.min(fewest))
        })
    }

    fn best_block(&self, device: &Device, shared: DynamicShared) -> Result<usize> {
        let mut known = self.best_blocks.lock();
        if let Some(&(_, threads)) = known.iter().find(|(key, _)| *key == shared) {
            return Ok(threads);
        }
        let threads = self.occupancy(device, &|threads| shared.for_block(threads))?.block_threads;
        known.truncate(MAX_REMEMBERED_BLOCKS - 1);
        known.insert(0, (shared, threads));
        Ok(threads)
    }

    /// `shared` gives the dynamic shared memory of a block of so many threads.
    pub fn occupancy(&self, device: &Device, shared: &dyn Fn(usize) -> usize) -> Result<Occupancy> {
        let (info, resources) = (device.info(), self.entry.resources);
        let (smallest, largest) = match self.required.map(Dim3::volume) {
            Some(threads) => (threads, threads),
            None => (info.warp_size.min(resources.max_block_threads), resources.max_block_threads),
        };
        let mut candidates = Vec::new();
        for threads in (smallest..=largest).step_by(info.warp_size) {
            let bytes = shared(threads);
            if resources.shared_bytes.saturating_add(bytes) <= info.max_shared_bytes {
                // A launch may get either entry point, and may count on all its blocks being active.
                let blocks = self.entries().try_fold(usize::MAX, |fewest, entry| {
                    device.driver().active_blocks(entry, threads, bytes).map(|own| own.min(fewest))
                })?;
                candidates.push((blocks * threads, threads, blocks.max(1)));
            }
        }
        let best = candidates.into_iter().max_by_key(|&(busy, threads, _)| {
            (busy, usize::MAX - threads.abs_diff(FAVOURITE_BLOCK_THREADS))
        });
        let (_, block_threads, blocks) =
            best.ok_or_else(|| self.too_much_shared(device, shared(smallest)))?;
        Ok(Occupancy {
            block_threads,
            min_blocks: (blocks * info.multiprocessors).next_multiple_of(self.cluster),
        })
    }

    pub fn prefer_cache(&self, device: &Device, preference: CachePreference) -> Result<()> {
        self.entries().try_for_each(|entry| device.driver().prefer_cache(entry, preference))
    }

    fn entries(&self) -> impl Iterator<Item = &EntryPoint> {
        self.proved.iter().flat_map(Proved::entries).chain([&self.entry])
    }

    #[cold]
    fn too_much_shared(&self, device: &Device, dynamic: usize) -> Error {
        let (fixed, limit) = (self.entry.resources.shared_bytes, device.info().max_shared_bytes());
        self.refuse(format!(
            "it needs {fixed} bytes of static and {dynamic} of dynamic shared memory, \
             and {device} gives a block {limit}"
        ))
    }

    #[cold]
    fn refuse(&self, reason: String) -> Error {
        Error::new(ErrorKind::InvalidLaunch, format!("cannot launch `{}`: {reason}", self.name))
    }
}
