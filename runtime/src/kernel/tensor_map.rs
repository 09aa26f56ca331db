//! Matrices in a buffer that move to and from shared memory a tile at a time.

use core::fmt;
use core::marker::PhantomData;

use super::native::named;
use super::shared_tile::{CHUNK, own_address};
use super::warpgroup::{THREADS, Warpgroup};
use crate::target::{self, Target};
use crate::{Packet, Pod, SharedTile, Slot, cluster, hint};

/// The most matrices, rows, and bytes of a row. The copy engine counts them in 32 bits.
pub(crate) const MAX_SIDE: usize = 1 << 30;

type Chunk = Packet<u32, 4>;

/// A tensor map among the packed arguments.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub struct RawMap {
    /// What the driver has made for the copy engine, if there is one.
    pub(crate) encoded: [u64; 16],
    pub(crate) address: usize,
    /// The matrices, the rows of each, and the columns.
    pub(crate) shape: [usize; 3],
    /// The bytes from one row to the next.
    pub(crate) pitch: usize,
}

/// Where a tile starts: `(row, column)`, or `(matrix, row, column)` if there are several.
///
/// The column's offset must be a multiple of 16 bytes. For a load, a coordinate that has wrapped below 0 counts
/// as negative.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Corner([usize; 3]);

impl From<(usize, usize)> for Corner {
    #[inline(always)]
    fn from((row, column): (usize, usize)) -> Self {
        Self([0, row, column])
    }
}

impl From<(usize, usize, usize)> for Corner {
    #[inline(always)]
    fn from(place: (usize, usize, usize)) -> Self {
        Self(place.into())
    }
}

impl Corner {
    /// So many `columns` further on.
    #[inline(always)]
    pub(super) fn shifted(self, columns: usize) -> Self {
        Self([self.0[0], self.0[1], self.0[2].wrapping_add(columns)])
    }

    /// The matrix, the row and the byte. Any that is far outside stays so, with room for a tile after it.
    #[inline(always)]
    #[track_caller]
    pub(super) fn checked<T>(self) -> [i32; 3] {
        const FAR: isize = MAX_SIDE as isize;
        let ([matrix, row, column], size) =
            (self.0.map(usize::cast_signed), size_of::<T>() as isize);
        let byte = column.clamp(-FAR / size, FAR / size) * size;
        assert!(
            byte % CHUNK as isize == 0,
            "a tile cannot start at column {column}, which is not at a multiple of 16 bytes"
        );
        [matrix.clamp(-FAR, FAR) as i32, row.clamp(-FAR, FAR) as i32, byte as i32]
    }
}

/// Whether the running GPU has the copy engine, and its barriers.
#[inline(always)]
pub(super) fn has_engine() -> bool {
    matches!(target::current(), Target::Nvidia(90..))
}

macro_rules! maps {
    ($($(#[$doc:meta])* $name:ident)*) => {$(
        $(#[$doc])*
        pub struct $name<'a, T, const ROWS: usize, const COLUMNS: usize> {
            raw: &'a RawMap,
            start: *mut u8,
            elements: PhantomData<&'a [T]>,
        }

        impl<'a, T, const ROWS: usize, const COLUMNS: usize> $name<'a, T, ROWS, COLUMNS> {
            /// # Safety
            ///
            /// `raw` must be an argument that was made for this tile, and `start` its buffer.
            #[inline(always)]
            pub(crate) unsafe fn new(raw: &'a RawMap, start: *mut u8) -> Self {
                Self { raw, start, elements: PhantomData }
            }

            /// The number of matrices.
            #[inline(always)]
            pub fn count(self) -> usize {
                self.side(0)
            }

            /// The rows of each matrix.
            #[inline(always)]
            pub fn rows(self) -> usize {
                self.side(1)
            }

            /// The columns of each matrix.
            #[inline(always)]
            pub fn columns(self) -> usize {
                self.side(2)
            }

            #[inline(always)]
            fn side(self, axis: usize) -> usize {
                // This changes nothing, but lets the compiler count tiles in 32 bits.
                (self.raw.shape[axis] as u32).clamp(1, MAX_SIDE as u32) as usize
            }
        }

        impl<T, const ROWS: usize, const COLUMNS: usize> Clone for $name<'_, T, ROWS, COLUMNS> {
            #[inline(always)]
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<T, const ROWS: usize, const COLUMNS: usize> Copy for $name<'_, T, ROWS, COLUMNS> {}

        impl<T, const ROWS: usize, const COLUMNS: usize> fmt::Debug for $name<'_, T, ROWS, COLUMNS> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_tuple(stringify!($name)).field(&self.raw.shape).finish()
            }
        }
    )*};
}

maps! {
    /// A parameter from which a [pipeline](crate::pipeline) loads tiles of `ROWS` × `COLUMNS`.
    ///
    /// The host passes a [`Matrix`](crate::Matrix). What is outside it reads as zeros.
    TensorMap

    /// A parameter to which an [`Outbox`](crate::pipeline::Outbox) stores tiles of `ROWS` × `COLUMNS`.
    ///
    /// The host passes a [`MatrixMut`](crate::MatrixMut). What is outside it is not written.
    TensorMapMut
}

impl RawMap {
    /// Has the warpgroup call `copy` for each chunk of a tile, with its offset and its bytes in the buffer.
    #[inline(always)]
    fn each_chunk<T: Pod, const ROWS: usize, const COLUMNS: usize>(
        &self,
        group: Warpgroup<'_>,
        (tile, corner): (&SharedTile<T, ROWS, COLUMNS>, [i32; 3]),
        copy: impl Fn(&Slot<Chunk>, usize, usize),
    ) {
        let ([matrices, rows, columns], across) = (self.shape, COLUMNS * size_of::<T>() / CHUNK);
        for turn in 0..(ROWS * across).div_ceil(THREADS) {
            hint::unroll::<1>();
            let own = turn * THREADS + group.rank();
            let (row, byte) = (own / across, own % across * CHUNK);
            if row < ROWS {
                let cell = tile.cell(row, byte / size_of::<T>());
                let [matrix, top, left] = corner.map(|it| it as usize);
                let (row, byte) = (top.wrapping_add(row), left.wrapping_add(byte));
                let rest = columns.wrapping_mul(size_of::<T>()).saturating_sub(byte);
                let line = matrix.wrapping_mul(rows).wrapping_add(row);
                let bytes = if matrix < matrices && row < rows { rest.min(CHUNK) } else { 0 };
                copy(cell, line.wrapping_mul(self.pitch).wrapping_add(byte), bytes);
            }
        }
    }
}

/// Calls `copy` with the number, the address and the coordinates of each box that the engine moves.
#[inline(always)]
#[track_caller]
fn each_box<T: Pod, const ROWS: usize, const COLUMNS: usize>(
    tile: &SharedTile<T, ROWS, COLUMNS>,
    [matrix, top, left]: [i32; 3],
    copy: impl Fn(usize, u32, [i32; 3]),
) {
    let (panels, address) = (SharedTile::<T, ROWS, COLUMNS>::PANELS, own_address(tile.start()));
    let down = ROWS / panels.box_rows();
    for number in 0..panels.count * down {
        hint::unroll_fully();
        let (row, byte) = (number % down * panels.box_rows(), number / down * panels.width);
        let place = [left + byte as i32, top + row as i32, matrix];
        copy(number, address.wrapping_add(panels.plain(row, byte) as u32), place);
    }
}

impl<T: Pod, const ROWS: usize, const COLUMNS: usize> TensorMap<'_, T, ROWS, COLUMNS> {
    /// Has the engine fill `tile`, and count its bytes off the barrier at the address `full`.
    ///
    /// # Safety
    ///
    /// There must be an engine. If it `is_multicast`, the peers' barriers must be ready too.
    #[inline(always)]
    #[track_caller]
    pub(super) unsafe fn start_load(
        self,
        tile: &SharedTile<T, ROWS, COLUMNS>,
        corner: [i32; 3],
        (full, is_multicast): (u32, bool),
    ) {
        let (map, all) = (core::ptr::from_ref(self.raw), (1_u16 << cluster::size()) - 1);
        // SAFETY: the map was made for boxes of this tile, and bounds what the engine reads.
        each_box(tile, corner, |number, to, [x, y, z]| unsafe {
            if !is_multicast {
                named!("load_tile", to, map, x, y, z, full)
            } else if number % cluster::size() == cluster::rank() {
                named!("multicast_tile", to, map, x, y, z, full, all)
            }
        });
    }

    /// Has the warpgroup itself fill `tile`.
    #[inline(always)]
    pub(super) fn load(
        self,
        group: Warpgroup<'_>,
        tile: &SharedTile<T, ROWS, COLUMNS>,
        corner: [i32; 3],
    ) {
        self.raw.each_chunk(group, (tile, corner), |cell, offset, bytes| {
            let from = self.start.wrapping_add(offset);
            // SAFETY: so many bytes are in the matrix, whose rows the host has found to be aligned.
            cell.set(unsafe {
                if bytes == CHUNK {
                    *self.start.add(offset).cast()
                } else {
                    let add = |all: u128, n: usize| all << 8 | u128::from(*from.add(n));
                    bytemuck::cast((0..bytes).rev().fold(0, add))
                }
            });
        });
    }
}

impl<T: Pod, const ROWS: usize, const COLUMNS: usize> TensorMapMut<'_, T, ROWS, COLUMNS> {
    /// Has the engine copy `tile` to the matrix.
    ///
    /// # Safety
    ///
    /// There must be an engine, and no coordinate may be negative.
    #[inline(always)]
    #[track_caller]
    pub(super) unsafe fn start_store(self, tile: &SharedTile<T, ROWS, COLUMNS>, corner: [i32; 3]) {
        let map = core::ptr::from_ref(self.raw);
        // SAFETY: the map was made for boxes of this tile, and bounds what the engine writes.
        unsafe {
            each_box(tile, corner, |_, from, [x, y, z]| named!("store_tile", map, x, y, z, from));
            named!("commit_stores")
        }
    }

    /// Has the warpgroup itself copy `tile`.
    #[inline(always)]
    #[track_caller]
    pub(super) fn store(
        self,
        group: Warpgroup<'_>,
        tile: &SharedTile<T, ROWS, COLUMNS>,
        corner: [i32; 3],
    ) {
        let at = core::panic::Location::caller();
        self.raw.each_chunk(group, (tile, corner), |cell, offset, bytes| {
            if bytes == CHUNK {
                let chunk = cell.get();
                // SAFETY: the chunk is aligned and in the matrix. A race is reported at the user's line.
                unsafe {
                    let (to, from) = (self.start.add(offset), (&raw const chunk).cast());
                    super::intrinsics::write_cell(to, from, CHUNK, CHUNK, at);
                }
            }
        });
    }
}
