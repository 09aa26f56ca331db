//! A matrix in shared memory, in the layout that the copy engine and the tensor cores share.

use core::fmt;
use core::ops::Index;

use crate::{Packable, Packet, Pod, Shareable, Slot};

/// A matrix of [`Slot`]s in shared memory, indexed by `(row, column)`.
///
/// It has 8 to 256 rows, in steps of 8, and a row has a multiple of 32 bytes. It is kept as panels of
/// 128, 64 or 32 bytes a row, whichever is the widest that fits, with the swizzle of that width.
/// So eight rows of a column, like a row, are in different banks.
#[repr(C, align(1024))]
pub struct SharedTile<T, const ROWS: usize, const COLUMNS: usize>([[Slot<T>; COLUMNS]; ROWS]);

// SAFETY: it holds only slots, and nothing reads its padding.
unsafe impl<T: Pod, const ROWS: usize, const COLUMNS: usize> Shareable
    for SharedTile<T, ROWS, COLUMNS>
{
    const MAY_HOLD_ATOMICS: bool = false;
    const CHECK_SIZE: () = _ = Self::PANELS;
}

/// The bytes that a swizzle keeps together.
pub(crate) const CHUNK: usize = 16;

/// Where a tile keeps each byte.
#[derive(Clone, Copy)]
pub struct Panels {
    pub rows: usize,
    /// The bytes of a row in each panel.
    pub width: usize,
    pub count: usize,
}

impl Panels {
    pub const fn of<T>(rows: usize, columns: usize) -> Self {
        let bytes = columns * size_of::<T>();
        assert!(
            size_of::<T>().is_power_of_two() && size_of::<T>() <= CHUNK,
            "an element of a tile has 1, 2, 4, 8 or 16 bytes"
        );
        assert!(
            rows > 0 && rows <= 256 && rows.is_multiple_of(8),
            "a tile has 8 to 256 rows, in steps of 8"
        );
        assert!(bytes > 0 && bytes.is_multiple_of(32), "a tile's row has a multiple of 32 bytes");
        let width = 1 << (bytes | 128).trailing_zeros();
        Self { rows, width, count: bytes / width }
    }

    /// The rows that one copy moves. A lone panel goes in halves, which two blocks can share out.
    #[inline(always)]
    pub const fn box_rows(self) -> usize {
        let is_split = self.count == 1 && self.rows >= 128 && self.rows.is_multiple_of(16);
        if is_split { self.rows / 2 } else { self.rows }
    }

    /// The offset of a `byte` of a `row`, before the swizzle.
    #[inline(always)]
    pub fn plain(self, row: usize, byte: usize) -> usize {
        (byte / self.width * self.rows + row) * self.width + byte % self.width
    }

    /// # Safety
    ///
    /// The tile at `start` must have that byte.
    #[inline(always)]
    pub unsafe fn swizzled(self, start: *const u8, row: usize, byte: usize) -> *const u8 {
        let turn = row * self.width / 128 % (self.width / CHUNK);
        // In steps, so that the compiler shares the first among accesses, and finds constants in the others.
        // SAFETY: each step stays within the tile.
        unsafe {
            let in_row = start.add((byte % self.width) ^ (turn * CHUNK));
            in_row.add(row * self.width).add(byte / self.width * self.rows * self.width)
        }
    }
}

impl<T: Pod, const ROWS: usize, const COLUMNS: usize> SharedTile<T, ROWS, COLUMNS> {
    pub(crate) const PANELS: Panels = Panels::of::<T>(ROWS, COLUMNS);

    /// The `N` elements from `column` on, which a GPU moves in one access.
    ///
    /// They take 16 bytes, or a power of two below that.
    ///
    /// # Panics
    ///
    /// If they are outside the tile, or if `column` is not a multiple of `N`.
    #[inline(always)]
    #[track_caller]
    pub fn packet<const N: usize>(&self, row: usize, column: usize) -> &Slot<Packet<T, N>>
    where
        T: Packable<N>,
    {
        const {
            assert!(
                CHUNK.is_multiple_of(size_of::<Packet<T, N>>()),
                "a packet of a tile has 16 bytes, or a power of two below that"
            );
        }
        self.cell(row, column)
    }

    /// The elements from `column` on as one `U`.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn cell<U: Pod>(&self, row: usize, column: usize) -> &Slot<U> {
        assert!(
            (row < ROWS) & (column < COLUMNS),
            "({row}, {column}) is outside a tile of {ROWS} × {COLUMNS}"
        );
        let byte = column * size_of::<T>();
        assert!(
            CHUNK.is_multiple_of(size_of::<U>()) && byte.is_multiple_of(size_of::<U>()),
            "no packet starts at column {column}"
        );
        // SAFETY: the `U` is aligned and within one chunk of the tile, and any bits are a valid one.
        unsafe { &*Self::PANELS.swizzled(self.start(), row, byte).cast() }
    }

    #[inline(always)]
    pub(crate) fn start(&self) -> *const u8 {
        core::ptr::from_ref(self).cast()
    }
}

impl<T: Pod, const ROWS: usize, const COLUMNS: usize> Index<(usize, usize)>
    for SharedTile<T, ROWS, COLUMNS>
{
    type Output = Slot<T>;

    #[inline(always)]
    #[track_caller]
    fn index(&self, (row, column): (usize, usize)) -> &Slot<T> {
        self.cell(row, column)
    }
}

impl<T, const ROWS: usize, const COLUMNS: usize> fmt::Debug for SharedTile<T, ROWS, COLUMNS> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SharedTile").finish_non_exhaustive()
    }
}

/// Checks that a tile is in this block's shared memory, where the hardware will look for it.
#[inline(always)]
#[track_caller]
pub(crate) fn own_address(tile: *const u8) -> u32 {
    use super::native::named;
    // SAFETY: both operations take any pointer.
    let (is_own, address): (u32, u32) =
        unsafe { (named!("is_shared", tile), named!("pure.shared_address", tile)) };
    assert!(is_own != 0, "the tile is in another block's shared memory");
    address
}
