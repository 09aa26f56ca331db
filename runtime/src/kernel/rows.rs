//! Mutable access to a buffer of rows, split so that no two threads meet.
//!
//! The host gives the width and the type gives the tile, so all threads agree on the split.

use core::marker::PhantomData;

use super::intrinsics;
use crate::{block, grid, thread};

/// This thread's share of the rows of a buffer. The host passes [`rows_mut`].
///
/// Rows are dealt out as [`Disjoint`](crate::Disjoint) deals elements.
///
/// [`rows_mut`]: crate::DeviceSlice::rows_mut
#[derive(Debug)]
pub struct DisjointRows<'a, T>(pub(crate) Plane<'a, T>);

/// This block's share of the `W × H` tiles of a buffer of rows. The host passes [`rows_mut`].
///
/// The block `(x, y)` owns the tile `(x, y)` and those a whole grid further on, so any grid covers
/// every element once.
///
/// ```no_run
/// use kernite::prelude::*;
///
/// #[kernel(block = (32, 8))]
/// fn smooth(from: &[f32], to: DisjointTiles<f32, 32, 8>) {
///     let width = to.width();
///     for ((x, y), value) in to.elements() {
///         let row = &from[y * width..][..width];
///         *value = (row[x.saturating_sub(1)] + row[(x + 1).min(width - 1)]) / 2.0;
///     }
/// }
/// ```
///
/// [`rows_mut`]: crate::DeviceSlice::rows_mut
#[derive(Debug)]
pub struct DisjointTiles<'a, T, const W: usize, const H: usize>(pub(crate) Plane<'a, T>);

/// One of a block's tiles. All its threads get the same ones in the same order, so they may sync.
#[derive(Debug)]
pub struct Tile<'a, T, const W: usize, const H: usize> {
    plane: Plane<'a, T>,
    corner: (usize, usize),
}

#[derive(Debug)]
pub(crate) struct Plane<'a, T> {
    pub(super) start: *mut T,
    pub(super) width: usize,
    pub(super) height: usize,
    elements: PhantomData<&'a mut [T]>,
}

impl<T> Plane<'_, T> {
    /// # Safety
    ///
    /// `start` must point to `width * height` elements that are reached in no other way, and all
    /// threads must split them alike.
    #[inline(always)]
    pub unsafe fn new(start: *mut T, width: usize, height: usize) -> Self {
        Self { start, width, height, elements: PhantomData }
    }

    /// # Safety
    ///
    /// The index must be inside the plane.
    #[inline(always)]
    unsafe fn at(&self, index: usize) -> *mut T {
        // SAFETY: the caller's contract keeps the offset within the elements.
        unsafe { self.start.add(index) }
    }
}

/// Whether it is known that a step of the grid passes `end`, so that a thread has at most one turn.
#[inline(always)]
pub(super) fn covers(step: usize, end: usize) -> bool {
    // SAFETY: this intrinsic takes no pointers.
    unsafe { intrinsics::covers(step, end) != 0 }
}

/// `start` and each further `step`, below `end`. `step_by` would divide to count them.
#[inline(always)]
pub(super) fn strided(start: usize, end: usize, step: usize) -> impl Iterator<Item = usize> {
    let mut next = start;
    core::iter::from_fn(move || {
        let current = Some(next).filter(|&next| next < end)?;
        next = if covers(step, end) { usize::MAX } else { current.wrapping_add(step) };
        Some(current)
    })
}

impl<'a, T> DisjointRows<'a, T> {
    /// The elements of a row.
    #[inline(always)]
    pub fn width(&self) -> usize {
        self.0.width
    }

    /// The rows of the whole buffer.
    #[inline(always)]
    pub fn height(&self) -> usize {
        self.0.height
    }

    /// This thread's rows, each with its number.
    #[inline(always)]
    pub fn rows(self) -> impl Iterator<Item = (usize, &'a mut [T])> {
        strided(thread::global_index(), self.0.height, grid::threads()).map(move |y| {
            // SAFETY: the row is in range, is this thread's alone, and is never visited again.
            (y, unsafe {
                &mut *core::ptr::slice_from_raw_parts_mut(
                    self.0.at(y.unchecked_mul(self.0.width)),
                    self.0.width,
                )
            })
        })
    }
}

impl<'a, T, const W: usize, const H: usize> DisjointTiles<'a, T, W, H> {
    /// The elements of a row of the whole buffer.
    #[inline(always)]
    pub fn width(&self) -> usize {
        self.0.width
    }

    /// The rows of the whole buffer.
    #[inline(always)]
    pub fn height(&self) -> usize {
        self.0.height
    }

    /// This block's tiles. Those at the right and bottom edges may be cut short.
    #[inline(always)]
    pub fn tiles(self) -> impl Iterator<Item = Tile<'a, T, W, H>> {
        let () = Walk::<T, W, H>::CHECK_SIDES;
        let mut walk = Walk::new(self.0);
        core::iter::from_fn(move || walk.tile().inspect(|_| walk.advance()))
    }

    /// This thread's elements of all those tiles, each with its `(x, y)` in the whole buffer.
    #[inline(always)]
    pub fn elements(self) -> impl Iterator<Item = ((usize, usize), &'a mut T)> {
        let () = Walk::<T, W, H>::CHECK_SIDES;
        // LLVM would make nothing of the state of a `flat_map`.
        let (mut walk, mut next) = (Walk::<T, W, H>::new(self.0), 0);
        core::iter::from_fn(move || {
            loop {
                let (tile, round) = (walk.tile()?, next);
                next += 1;
                if next >= Tile::<T, W, H>::rounds() {
                    next = 0;
                    walk.advance();
                }
                // SAFETY: no round of a tile comes again.
                if let Some(((x, y), element)) = unsafe { tile.element(round) } {
                    return Some(((tile.corner.0 + x, tile.corner.1 + y), element));
                }
            }
        })
    }
}

/// A block's way over its tiles, along rows.
struct Walk<'a, T, const W: usize, const H: usize> {
    plane: Plane<'a, T>,
    corner: (usize, usize),
    is_over: bool,
}

impl<'a, T, const W: usize, const H: usize> Walk<'a, T, W, H> {
    /// With sides this short and the limits on a grid, no product here passes 2⁶³.
    const CHECK_SIDES: () =
        assert!(0 < W && W <= 1 << 16 && 0 < H && H <= 1 << 16, "a tile's sides are 1 to 65536");

    #[inline(always)]
    fn new(plane: Plane<'a, T>) -> Self {
        let block = block::index();
        let corner @ (x, y) = (block.x * W, (block.z * grid::dim().y + block.y) * H);
        Self { is_over: x >= plane.width || y >= plane.height, plane, corner }
    }

    #[inline(always)]
    fn tile(&self) -> Option<Tile<'a, T, W, H>> {
        (!self.is_over).then_some(Tile { plane: Plane { ..self.plane }, corner: self.corner })
    }

    #[inline(always)]
    fn advance(&mut self) {
        let (blocks, (x, y), Plane { width, height, .. }) = (grid::dim(), self.corner, &self.plane);
        let (across, down) = (blocks.x * W, blocks.y * blocks.z * H);
        if covers(across, *width) & covers(down, *height) {
            self.is_over = true;
        } else if x.wrapping_add(across) < *width {
            self.corner.0 = x.wrapping_add(across);
        } else {
            self.corner = (block::index().x * W, y.wrapping_add(down));
            self.is_over = self.corner.1 >= *height;
        }
    }
}

impl<'a, T, const W: usize, const H: usize> Tile<'a, T, W, H> {
    /// The `(x, y)` of the tile's first element in the whole buffer.
    #[inline(always)]
    pub fn corner(&self) -> (usize, usize) {
        self.corner
    }

    /// This thread's elements, each with its `(x, y)` in the tile. They are dealt out along rows.
    #[inline(always)]
    pub fn elements(self) -> impl Iterator<Item = ((usize, usize), &'a mut T)> {
        // SAFETY: no round comes again.
        (0..Self::rounds()).filter_map(move |round| unsafe { self.element(round) })
    }

    /// Counting these makes the length of a loop over the elements a constant.
    #[inline(always)]
    fn rounds() -> usize {
        (W * H).div_ceil(block::threads())
    }

    /// # Safety
    ///
    /// A thread may ask once for each `round`, which is one of the [`rounds`](Self::rounds).
    #[inline(always)]
    unsafe fn element(&self, round: usize) -> Option<((usize, usize), &'a mut T)> {
        let (threads, (left, top), plane) = (block::threads(), self.corner, &self.plane);
        let place = |rank: usize| (rank % W, rank / W);
        // If rounds are whole rows, each is a fixed distance from the last.
        let (first, step) = if threads.is_multiple_of(W) {
            (place(thread::rank()), place(round * threads))
        } else {
            (place(round * threads + thread::rank()), (0, 0))
        };
        let (x, y) = (first.0, first.1 + step.1);
        if y >= H || left + x >= plane.width || top + y >= plane.height {
            return None;
        }
        // SAFETY: the place is in range, is this thread's alone, and is never visited again. LLVM
        // must know that no step on the way wraps, or it would test each `Option` for null.
        unsafe {
            let row = plane.at((top + first.1).unchecked_mul(plane.width));
            Some(((x, y), &mut *row.add(left + x).add(step.1.unchecked_mul(plane.width))))
        }
    }
}
