//! The shape of a launch.

use kernite_abi::{MAX_BLOCK_DIM, MAX_BLOCK_THREADS, MAX_GRID_DIM};

use crate::dim::Shape;
use crate::{DeviceInfo, Dim3, Error, Result};

/// How many threads a launch has, how they form blocks, and their dynamic shared memory.
///
/// A grid without threads is valid and does nothing.
///
/// ```
/// use kernite::Grid;
///
/// let one_for_each = Grid::cover(1000);
/// let tiles = Grid::cover_with((100, 50), (16, 16));
/// assert_eq!(tiles, Grid::new((7, 4), (16, 16)));
/// let with_scratch = Grid::new(64, 256).shared_bytes(4096);
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Grid {
    extent: Extent,
    pub(crate) shared: DynamicShared,
    pub(crate) is_cooperative: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Extent {
    Exact {
        blocks: Dim3,
        threads: Dim3,
    },
    Cover(usize),
    Resident(Dim3),
    /// Threads were asked for, in blocks of this shape, which hold none.
    Impossible(Dim3),
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct DynamicShared {
    per_block: usize,
    per_thread: usize,
}

impl DynamicShared {
    #[inline]
    pub fn for_block(self, threads: usize) -> usize {
        self.per_thread.saturating_mul(threads).saturating_add(self.per_block)
    }
}

impl Grid {
    /// `blocks` blocks of `threads` threads. Each is a number, a pair or a triple.
    pub fn new(blocks: impl Into<Dim3>, threads: impl Into<Dim3>) -> Self {
        Self::of(Extent::Exact { blocks: blocks.into(), threads: threads.into() })
    }

    #[inline]
    fn of(extent: Extent) -> Self {
        Self { extent, shared: DynamicShared::default(), is_cooperative: false }
    }

    /// A row of blocks with at least `threads` threads in all.
    ///
    /// The blocks have the kernel's `block` shape if it has one, and otherwise the size that gives
    /// the best [occupancy](crate::Kernel::occupancy). They make whole [clusters](crate::cluster).
    #[inline]
    pub fn cover(threads: usize) -> Self {
        Self::of(Extent::Cover(threads))
    }

    /// The fewest blocks of `block` threads that have at least `total` threads along each axis.
    ///
    /// A launch refuses an empty `block`, unless `total` is empty too.
    pub fn cover_with(total: impl Into<Dim3>, block: impl Into<Dim3>) -> Self {
        let (total, block) = (total.into(), block.into());
        if block.is_empty() && !total.is_empty() {
            return Self::of(Extent::Impossible(block));
        }
        let blocks = |total: usize, block| if block == 0 { 0 } else { total.div_ceil(block) };
        Self::new(
            (blocks(total.x, block.x), blocks(total.y, block.y), blocks(total.z, block.z)),
            block,
        )
    }

    /// The longest row of blocks of `threads` that a [cooperative](Self::cooperative) launch can have.
    ///
    /// [`Kernel::resident_blocks`](crate::Kernel::resident_blocks) tells the host their number.
    pub fn resident(threads: impl Into<Dim3>) -> Self {
        Self::of(Extent::Resident(threads.into())).cooperative()
    }

    /// Has all blocks resident at once, so that they may wait for each other: a cooperative launch.
    ///
    /// The launch is refused if the device cannot hold them. A kernel that calls
    /// [`grid::sync`](crate::grid::sync) is launched so without asking.
    #[must_use]
    pub fn cooperative(mut self) -> Self {
        self.is_cooperative = true;
        self
    }

    /// Gives each block `bytes` of [dynamic shared memory](crate::block::dynamic_shared).
    #[must_use]
    pub fn shared_bytes(mut self, bytes: usize) -> Self {
        self.shared.per_block = bytes;
        self
    }

    /// Gives each block `bytes` more dynamic shared memory for each of its threads.
    #[must_use]
    pub fn shared_bytes_per_thread(mut self, bytes: usize) -> Self {
        self.shared.per_thread = bytes;
        self
    }

    /// The blocks, and the threads of each. `choose` gives those of a grid that leaves them open,
    /// and `fit` the blocks of so many threads that can be resident.
    #[inline]
    pub(crate) fn divide(
        self,
        cluster: usize,
        choose: impl FnOnce() -> Result<Dim3>,
        fit: impl FnOnce(Dim3) -> Result<usize>,
        refuse: impl FnOnce(String) -> Error,
    ) -> Result<(Dim3, Dim3)> {
        match self.extent {
            Extent::Impossible(block) => {
                Err(refuse(format!("blocks of {block} have no threads, and so cover nothing")))
            }
            Extent::Exact { blocks, threads } => Ok((blocks, threads)),
            Extent::Resident(threads) => Ok((fit(threads)?.into(), threads)),
            Extent::Cover(0) => Ok((0.into(), 0.into())),
            Extent::Cover(count) => choose().map(|block| {
                (count.div_ceil(block.volume() * cluster).saturating_mul(cluster).into(), block)
            }),
        }
    }

    /// The shape of what [`divide`](Self::divide) gave, or the reason why `device` refuses it.
    #[inline]
    pub(crate) fn shape(
        self,
        blocks: Dim3,
        threads: Dim3,
        device: &DeviceInfo,
    ) -> Result<Shape, String> {
        let shape = Shape {
            threads: within(threads, MAX_BLOCK_DIM, "a block", "threads")?,
            blocks: within(blocks, MAX_GRID_DIM, "a grid", "blocks")?,
            shared_bytes: self.shared.for_block(threads.volume()),
            is_cooperative: self.is_cooperative && blocks.volume() > 1,
        };
        if threads.volume() > MAX_BLOCK_THREADS {
            return Err(format!(
                "a block of {threads} has {} threads, and the limit is {MAX_BLOCK_THREADS}",
                threads.volume()
            ));
        }
        if blocks.volume().saturating_mul(threads.volume()) > isize::MAX as usize {
            return Err(format!("a grid of {blocks} blocks of {threads} has over 2^63 threads"));
        }
        let limit = device.max_axis_threads;
        if (0..3).any(|axis| u64::from(shape.blocks[axis]) * u64::from(shape.threads[axis]) > limit)
        {
            return Err(format!(
                "a grid of {blocks} blocks of {threads} is past the limit of {limit} threads \
                 along an axis on {}",
                device.name
            ));
        }
        Ok(shape)
    }
}

#[inline]
fn within(size: Dim3, limit: [usize; 3], whole: &str, parts: &str) -> Result<[u32; 3], String> {
    if size.to_array().into_iter().zip(limit).any(|(size, limit)| size > limit) {
        let [x, y, z] = limit;
        return Err(format!("{whole} of {size} {parts} is past the limit of ({x}, {y}, {z})"));
    }
    Ok(size.to_array().map(|size| size as u32))
}
