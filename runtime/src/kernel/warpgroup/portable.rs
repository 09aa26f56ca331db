//! Products in plain arithmetic, which are done as soon as they start.

use super::accumulator::{MAX_SUMS, own_rows, place};
use super::element::Sum;
use super::factor::{Factor, MAX_WORDS, Source, Window};
use super::{Element, THREADS};
use crate::hint::{unroll, unroll_fully};
use crate::kernel::shared_tile::CHUNK;
use crate::{Pod, Slot, thread, warp};

/// # Safety
///
/// The factors must have these sizes.
#[inline(always)]
#[track_caller]
pub unsafe fn add<T: Element, const DEPTH: usize, const COLUMNS: usize, L: Factor, R: Factor>(
    sums: &mut [T::Sum; MAX_SUMS],
    (left, right): (Source<'_>, Source<'_>),
) {
    let Source::Shared(right) = right else { return };
    // Only this copy leaves the registers.
    let words = if let Source::Registers(words) = left { *words } else { [0; MAX_WORDS] };
    let (rows, first_column) = (own_rows(), place(0).1);
    for depth in 0..DEPTH {
        unroll::<1>();
        let mut own = [T::zeroed().widen(); 2];
        for (half, own) in own.iter_mut().enumerate() {
            unroll_fully();
            *own = match left {
                // SAFETY: the caller vouches for the size.
                Source::Shared(left) => unsafe {
                    left.get::<T>(rows[half], depth, L::IS_TRANSPOSED)
                },
                Source::Registers(_) => from_neighbour(&words, half, depth),
            }
            .widen();
        }
        for column in 0..COLUMNS / 4 {
            unroll_fully();
            let index = column / 2 * 4 + column % 2;
            // SAFETY: as above.
            let other = unsafe {
                right.get::<T>(depth, first_column + column / 2 * 8 + column % 2, R::IS_TRANSPOSED)
            }
            .widen();
            sums[index] = sums[index].add_product(own[0], other);
            sums[index + 2] = sums[index + 2].add_product(own[1], other);
        }
    }
}

/// An entry of one of this thread's two rows of a fragment, which it shares with three neighbours.
#[inline(always)]
#[track_caller]
fn from_neighbour<T: Pod>(words: &[u32; MAX_WORDS], half: usize, depth: usize) -> T {
    let byte = depth * size_of::<T>();
    let own = words[(byte / CHUNK * 2 + half) % MAX_WORDS];
    let word = warp::shuffle(own, warp::lane() / 4 * 4 + byte % CHUNK / 4) >> (byte % 4 * 8);
    bytemuck::pod_read_unaligned(&word.to_le_bytes()[..size_of::<T>()])
}

impl Window {
    /// # Safety
    ///
    /// The window must have that element.
    #[inline(always)]
    #[track_caller]
    unsafe fn get<T: Pod>(self, row: usize, column: usize, is_transposed: bool) -> T {
        let (row, column) = if is_transposed { (column, row) } else { (row, column) };
        // SAFETY: the element is aligned and in the tile, and a window starts where the swizzle does.
        let cell = unsafe {
            let start = self.tile.add(self.panels.plain(self.corner.0, self.corner.1));
            &*self.panels.swizzled(start, row, column * size_of::<T>()).cast::<Slot<T>>()
        };
        cell.get()
    }
}

/// Changes with this thread's share of the tiles. The checker takes it for a read by the product.
#[inline(always)]
#[track_caller]
pub fn digest(factors: [Source<'_>; 2]) -> u64 {
    let mut digest = 0_u64;
    for factor in factors {
        let Source::Shared(window @ Window { size: (rows, bytes), .. }) = factor else { continue };
        let across = bytes / size_of::<u64>();
        for n in (thread::rank() % THREADS..rows * across).step_by(THREADS) {
            // SAFETY: the window has these bytes.
            let word: u64 = unsafe { window.get(n / across, n % across, false) };
            digest = (digest.rotate_left(5) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        }
    }
    digest
}
