//! The shape of a launch.

use kernite_abi::{MAX_BLOCK_DIM, MAX_BLOCK_THREADS, MAX_GRID_DIM};

use crate::Dim3;
use crate::backend::Shape;

/// The block that [`Grid::cover`] uses for a kernel that accepts any.
const DEFAULT_BLOCK_THREADS: usize = 256;

/// How many threads a launch has, how they form blocks, and their dynamic shared memory.
///
/// A grid without threads is valid and does nothing.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Grid {
    extent: Extent,
    shared_bytes: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Extent {
    Exact { blocks: Dim3, threads: Dim3 },
    Cover(usize),
}

impl Grid {
    /// `blocks` blocks of `threads` threads. Each is a number, a pair or a triple.
    pub fn new(blocks: impl Into<Dim3>, threads: impl Into<Dim3>) -> Self {
        let extent = Extent::Exact { blocks: blocks.into(), threads: threads.into() };
        Self { extent, shared_bytes: 0 }
    }

    /// A row of blocks with at least `threads` threads in all.
    ///
    /// The blocks have the kernel's `block` shape if it has one. Otherwise Kernite chooses.
    pub fn cover(threads: usize) -> Self {
        Self { extent: Extent::Cover(threads), shared_bytes: 0 }
    }

    /// Gives each block `bytes` of [dynamic shared memory](crate::block::dynamic_shared).
    #[must_use]
    pub fn shared_bytes(self, bytes: usize) -> Self {
        Self { shared_bytes: bytes, ..self }
    }

    /// The shape for a kernel that needs the block `required`, `None` if it is empty, or the
    /// reason why no device accepts it.
    pub(crate) fn resolve(self, required: Option<Dim3>) -> Result<Option<Shape>, String> {
        let (blocks, threads) = match self.extent {
            Extent::Exact { blocks, threads } => (blocks, threads),
            Extent::Cover(count) => {
                let threads = required.unwrap_or(DEFAULT_BLOCK_THREADS.into());
                (count.div_ceil(threads.volume()).into(), threads)
            }
        };
        if blocks.to_array().contains(&0) || threads.to_array().contains(&0) {
            return Ok(None);
        }
        if let Some(required) = required.filter(|&required| required != threads) {
            return Err(format!("it needs blocks of {required} threads, not {threads}"));
        }
        let shape = Shape {
            threads: within(threads, MAX_BLOCK_DIM, "a block", "threads")?,
            blocks: within(blocks, MAX_GRID_DIM, "a grid", "blocks")?,
            shared_bytes: self.shared_bytes,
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
        Ok(Some(shape))
    }
}

fn within(size: Dim3, limit: [usize; 3], whole: &str, parts: &str) -> Result<[u32; 3], String> {
    if size.to_array().into_iter().zip(limit).any(|(size, limit)| size > limit) {
        let [x, y, z] = limit;
        return Err(format!("{whole} of {size} {parts} is past the limit of ({x}, {y}, {z})"));
    }
    Ok(size.to_array().map(|size| size as u32))
}
