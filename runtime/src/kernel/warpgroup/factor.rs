//! The factors of a product: tiles, parts of them, and matrices in registers.

use core::marker::PhantomData;

use super::accumulator::own_rows;
use super::{Element, Half, ROWS};
use crate::hint::unroll_fully;
use crate::kernel::shared_tile::{CHUNK, Panels};
use crate::{Pod, SharedTile, thread};

/// The bytes of each row that one instruction takes.
pub const STEP: usize = 32;

/// The most words that a thread holds of a [`Fragment`].
pub const MAX_WORDS: usize = 64;

/// A matrix of 64 × `DEPTH` that can be the left factor of a product. The trait is sealed.
///
/// It is a `&SharedTile`, a [`Full`](crate::pipeline::Full) stage, a [`Part`] or a [`Fragment`], or a
/// reference to one of the last two.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a left factor of 64 rows and {DEPTH} columns of `{T}`",
    note = "`part` takes 64 rows of a taller tile, and `wait` gives a pipeline's next tile"
)]
pub trait Left<T, const DEPTH: usize>: Factor {}

/// A matrix of `DEPTH` × `COLUMNS` in shared memory, as the right factor of a product. It is sealed.
///
/// Unless its elements are [`Half`], it must be [transposed](SharedTile::transposed), and the left one not.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a right factor of {DEPTH} rows of `{T}` in shared memory",
    note = "it needs a row for each column of the left one, and `wait` gives a pipeline's next tile"
)]
pub trait Right<T, const DEPTH: usize, const COLUMNS: usize>: Factor {}

/// What keeps a tile from being overwritten.
pub trait Holder: Sized {
    /// Lets go of a tile that only the tensor cores have read.
    #[inline(always)]
    fn release(self) {}
}

impl<T> Holder for &T {}

pub trait Factor: Holder {
    const IS_TRANSPOSED: bool = false;
    const IS_FRAGMENT: bool = false;

    fn source(&self) -> Source<'_>;
}

#[derive(Clone, Copy)]
pub enum Source<'a> {
    Shared(Window),
    Registers(&'a [u32; MAX_WORDS]),
}

/// Some rows of a tile, and some bytes of each.
#[derive(Clone, Copy)]
pub struct Window {
    pub tile: *const u8,
    pub panels: Panels,
    /// The first row and the first byte.
    pub corner: (usize, usize),
    pub size: (usize, usize),
}

/// A part of a tile, or its transpose, as a factor of `ROWS` × `COLUMNS`. It keeps the tile's holder `H`.
pub struct Part<H, T, const ROWS: usize, const COLUMNS: usize, const IS_TRANSPOSED: bool> {
    holder: H,
    window: Window,
    element: PhantomData<T>,
}

impl<H, T: Pod, const R: usize, const C: usize> Part<H, T, R, C, false> {
    /// # Safety
    ///
    /// `holder` must keep `tile` allocated, and the part must be no larger than that.
    #[inline(always)]
    #[track_caller]
    pub(in crate::kernel) unsafe fn new<const TILE_ROWS: usize, const TILE_COLUMNS: usize>(
        holder: H,
        tile: &SharedTile<T, TILE_ROWS, TILE_COLUMNS>,
        (row, column): (usize, usize),
    ) -> Self {
        let panels = SharedTile::<T, TILE_ROWS, TILE_COLUMNS>::PANELS;
        assert!(
            (row <= TILE_ROWS - R) & (column <= TILE_COLUMNS - C),
            "a part at ({row}, {column}) reaches past the end of its tile"
        );
        let corner = (row, column * size_of::<T>());
        assert!(
            row.is_multiple_of(8) & corner.1.is_multiple_of(panels.width),
            "a part must start at a multiple of 8 rows, and with a panel of its tile"
        );
        let window = Window { tile: tile.start(), panels, corner, size: (R, C * size_of::<T>()) };
        Self { holder, window, element: PhantomData }
    }

    /// The same elements, with rows for columns.
    #[inline(always)]
    pub fn transposed(self) -> Part<H, T, C, R, true> {
        Part { holder: self.holder, window: self.window, element: PhantomData }
    }
}

impl<T: Pod, const R: usize, const C: usize> SharedTile<T, R, C> {
    /// The `ROWS` × `COLUMNS` elements from `(row, column)` on, as a factor of a product.
    ///
    /// # Panics
    ///
    /// If they are not all in the tile, or do not start at a multiple of 8 rows and with a panel.
    #[inline(always)]
    #[track_caller]
    pub fn part<const ROWS: usize, const COLUMNS: usize>(
        &self,
        row: usize,
        column: usize,
    ) -> Part<&Self, T, ROWS, COLUMNS, false> {
        const { assert!(ROWS <= R && COLUMNS <= C, "the part is larger than its tile") };
        // SAFETY: the part fits, and keeps the borrow.
        unsafe { Part::new(self, self, (row, column)) }
    }

    /// The tile with rows for columns, as a factor of a product.
    #[inline(always)]
    pub fn transposed(&self) -> Part<&Self, T, C, R, true> {
        self.part(0, 0).transposed()
    }

    #[inline(always)]
    pub(in crate::kernel) fn source(&self) -> Source<'_> {
        Source::Shared(self.part::<R, C>(0, 0).window)
    }
}

impl<H: Holder, T, const R: usize, const C: usize, const X: bool> Holder for Part<H, T, R, C, X> {
    #[inline(always)]
    fn release(self) {
        self.holder.release();
    }
}

macro_rules! parts {
    ($($type:ty),*) => {$(
        impl<H: Holder, T, const R: usize, const C: usize, const X: bool> Factor for $type {
            const IS_TRANSPOSED: bool = X;

            #[inline(always)]
            fn source(&self) -> Source<'_> {
                Source::Shared(self.window)
            }
        }

    )*};
}

parts!(Part<H, T, R, C, X>, &Part<H, T, R, C, X>);
macro_rules! sides {
    ($([$($reference:tt)?])*) => {$(
        impl<H: Holder, T, const C: usize> Left<T, C> for $($reference)? Part<H, T, ROWS, C, false> {}
        impl<H: Holder, T: Half, const C: usize> Left<T, C> for $($reference)? Part<H, T, ROWS, C, true> {}
        impl<H: Holder, T, const R: usize, const C: usize> Right<T, R, C>
            for $($reference)? Part<H, T, R, C, true> {}
        impl<H: Holder, T: Half, const R: usize, const C: usize> Right<T, R, C>
            for $($reference)? Part<H, T, R, C, false> {}
    )*};
}

sides!([] [&]);

impl<T: Pod, const R: usize, const C: usize> Factor for &SharedTile<T, R, C> {
    #[inline(always)]
    fn source(&self) -> Source<'_> {
        SharedTile::source(self)
    }
}

impl<T: Pod, const C: usize> Left<T, C> for &SharedTile<T, ROWS, C> {}
impl<T: Half, const R: usize, const C: usize> Right<T, R, C> for &SharedTile<T, R, C> {}

/// A left factor of 64 × `DEPTH` in the registers of a warpgroup. A row has up to 512 bytes.
#[derive(Debug, Clone)]
pub struct Fragment<T, const DEPTH: usize>([u32; MAX_WORDS], PhantomData<T>);

impl<T: Element, const DEPTH: usize> Fragment<T, DEPTH> {
    /// The words of each thread.
    const HELD: usize = {
        let count = DEPTH * size_of::<T>() / STEP * 4;
        assert!(count <= MAX_WORDS, "a fragment's row has at most 512 bytes");
        count
    };

    #[inline(always)]
    pub(super) fn from_words(mut word: impl FnMut(usize) -> u32) -> Self {
        let mut words = [0; MAX_WORDS];
        for (index, own) in words[..Self::HELD].iter_mut().enumerate() {
            unroll_fully();
            *own = word(index);
        }
        Self(words, PhantomData)
    }

    /// The matrix with `entry(row, column)` at each place. Each thread asks for its own.
    #[inline(always)]
    pub fn from_fn(mut entry: impl FnMut(usize, usize) -> T) -> Self {
        let _ = Self::HELD;
        Self::from_words(
            #[inline(always)]
            |index| {
                let first = (index / 2 * CHUNK + thread::rank() % 4 * 4) / size_of::<T>();
                let (mut entries, count) = ([T::zeroed(); 4], 4 / size_of::<T>());
                for (n, own) in entries[..count].iter_mut().enumerate() {
                    unroll_fully();
                    *own = entry(own_rows()[index % 2], first + n);
                }
                bytemuck::pod_read_unaligned(bytemuck::cast_slice(&entries[..count]))
            },
        )
    }
}

impl<T, const DEPTH: usize> Holder for Fragment<T, DEPTH> {}

macro_rules! fragments {
    ($($type:ty),*) => {$(
        impl<T, const DEPTH: usize> Factor for $type {
            const IS_FRAGMENT: bool = true;

            #[inline(always)]
            fn source(&self) -> Source<'_> {
                Source::Registers(&self.0)
            }
        }

        impl<T, const DEPTH: usize> Left<T, DEPTH> for $type {}
    )*};
}

fragments!(Fragment<T, DEPTH>, &Fragment<T, DEPTH>);
