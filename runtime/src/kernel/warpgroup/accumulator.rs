//! The sums of a product, in the registers of a warpgroup.

use core::fmt;

use bytemuck::cast;

use super::element::Sum;
use super::{Fragment, Half, ROWS, Rounded, THREADS};
use crate::hint::unroll_fully;
use crate::{SharedTile, thread, warp};

/// The most sums that a thread holds. The compiler drops those that a narrower matrix leaves unused.
pub const MAX_SUMS: usize = 128;

/// A matrix of 64 rows and `COLUMNS` columns, which is 8 or a multiple of 16 up to 256.
///
/// Each thread of a warpgroup holds a quarter of each of [two rows](super::Warpgroup::rows).
#[derive(Clone)]
pub struct Accumulator<S, const COLUMNS: usize>(pub(super) [S; MAX_SUMS]);

#[inline(always)]
pub fn own_rows() -> [usize; 2] {
    let rank = thread::rank() % THREADS;
    let first = rank / 32 * 16 + rank % 32 / 4;
    [first, first + 8]
}

/// The row and the column of this thread's sum number `index`.
#[inline(always)]
pub fn place(index: usize) -> (usize, usize) {
    (own_rows()[index / 2 % 2], index / 4 * 8 + thread::rank() % 4 * 2 + index % 2)
}

impl<S: Sum, const COLUMNS: usize> Accumulator<S, COLUMNS> {
    /// The sums of each thread.
    pub(super) const HELD: usize = {
        assert!(
            COLUMNS == 8 || COLUMNS > 0 && COLUMNS <= 256 && COLUMNS.is_multiple_of(16),
            "a product has 8 columns, or a multiple of 16 up to 256"
        );
        COLUMNS / 2
    };

    #[inline(always)]
    fn from_indices(mut entry: impl FnMut(usize) -> S) -> Self {
        let mut sums = [S::zeroed(); MAX_SUMS];
        for (index, sum) in sums[..Self::HELD].iter_mut().enumerate() {
            unroll_fully();
            *sum = entry(index);
        }
        Self(sums)
    }

    /// A matrix of zeros.
    #[inline(always)]
    pub fn zero() -> Self {
        let _ = Self::HELD;
        Self([S::zeroed(); MAX_SUMS])
    }

    /// The matrix with `entry(row, column)` at each place. Each thread asks for its own.
    #[inline(always)]
    pub fn from_fn(mut entry: impl FnMut(usize, usize) -> S) -> Self {
        let _ = Self::HELD;
        Self::zero().map(
            #[inline(always)]
            |row, column, _| entry(row, column),
        )
    }

    /// The matrix with `change(row, column, sum)` for each sum.
    #[inline(always)]
    pub fn map<R: Sum>(
        self,
        mut change: impl FnMut(usize, usize, S) -> R,
    ) -> Accumulator<R, COLUMNS> {
        Accumulator::from_indices(
            #[inline(always)]
            |index| change(place(index).0, place(index).1, self.0[index]),
        )
    }

    /// Calls `visit(row, column, sum)` for each sum that this thread holds.
    #[inline(always)]
    pub fn for_each(&self, mut visit: impl FnMut(usize, usize, S)) {
        for index in 0..Self::HELD {
            unroll_fully();
            visit(place(index).0, place(index).1, self.0[index]);
        }
    }

    /// The matrix with `change(sum, value)` for each sum, given a value for each of this thread's rows.
    #[inline(always)]
    pub fn map_rows<V: Copy>(self, values: [V; 2], mut change: impl FnMut(S, V) -> S) -> Self {
        Self::from_indices(
            #[inline(always)]
            |index| change(self.0[index], values[index / 2 % 2]),
        )
    }

    /// All sums of each of this thread's rows, combined in some order. Every thread must call it.
    #[inline(always)]
    #[track_caller]
    pub fn reduce_rows(&self, combine: impl Fn(S, S) -> S) -> [S; 2] {
        let mut own = [self.0[0], self.0[1], self.0[2], self.0[3]];
        for index in 4..Self::HELD {
            unroll_fully();
            own[index % 4] = combine(own[index % 4], self.0[index]);
        }
        let mut totals = [combine(own[0], own[1]), combine(own[2], own[3])];
        for step in 0..4 {
            unroll_fully();
            let total = &mut totals[step % 2];
            *total = combine(*total, warp::shuffle_xor(*total, 1 + step / 2));
        }
        totals
    }

    /// The sums as the left factor of another product, in `f16` or `bf16`.
    #[inline(always)]
    pub fn to_fragment<T: Half + Rounded<S>>(&self) -> Fragment<T, COLUMNS> {
        Fragment::from_words(
            #[inline(always)]
            |word| cast(T::pair([self.0[2 * word], self.0[2 * word + 1]])),
        )
    }

    /// Writes the sums to `tile`. Other threads and products see them after a [`sync`](super::Warpgroup::sync).
    #[inline(always)]
    #[track_caller]
    pub fn store<T: Rounded<S>>(&self, tile: &SharedTile<T, ROWS, COLUMNS>) {
        self.store_part(0, tile);
    }

    /// Maps `WIDTH` columns from `first` on, and leaves zeros in the others.
    #[inline(always)]
    pub(in crate::kernel) fn map_part<R: Sum, const WIDTH: usize>(
        &self,
        first: usize,
        change: &mut impl FnMut(usize, usize, S) -> R,
    ) -> Accumulator<R, COLUMNS> {
        let mut changed = Accumulator::zero();
        for own in 0..WIDTH / 2 {
            unroll_fully();
            let index = first / 2 + own;
            changed.0[index] = change(place(index).0, place(index).1, self.0[index]);
        }
        changed
    }

    /// Writes the columns from `first` on.
    #[inline(always)]
    #[track_caller]
    pub(in crate::kernel) fn store_part<T: Rounded<S>, const WIDTH: usize>(
        &self,
        first: usize,
        tile: &SharedTile<T, ROWS, WIDTH>,
    ) {
        for pair in 0..WIDTH / 4 {
            unroll_fully();
            let ((row, column), index) = (place(2 * pair), first / 2 + 2 * pair);
            let both = T::pair([self.0[index], self.0[index + 1]]);
            match size_of::<T>() {
                1 => tile.cell::<u16>(row, column).set(cast(both)),
                2 => tile.cell::<u32>(row, column).set(cast(both)),
                _ => tile.cell::<u64>(row, column).set(cast(both)),
            }
        }
    }
}

impl<S: Sum, const COLUMNS: usize> fmt::Debug for Accumulator<S, COLUMNS> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Accumulator").field(&&self.0[..Self::HELD]).finish()
    }
}
