//! Reductions and scans over a block: within each warp, and then across their totals.

use kernite_abi::MAX_BLOCK_THREADS;

use crate::warp::{self, Exchange};
use crate::{block, shared};

const MAX_WARPS: usize = MAX_BLOCK_THREADS / 32;

/// Gives every thread the values of all in the block, combined in their order.
///
/// Every thread of the block must call it, and `combine` must be associative. It waits as
/// [`sync`](block::sync) does, and takes 32 `T`s of shared memory.
///
/// ```
/// # use kernite::prelude::*;
/// # let device = Device::cpu();
/// #[kernel(block = 4)]
/// fn subtract_least(values: &[Slot<u32>]) {
///     let mine = &values[thread::global_index()];
///     let least = block::reduce(mine.get(), u32::min);
///     mine.set(mine.get() - least);
/// }
///
/// let mut values = device.upload(&[5, 3, 9, 4])?;
/// subtract_least::launch(&device, Grid::new(1, 4), &mut values)?;
/// assert_eq!(values.to_vec()?, [2, 0, 6, 1]);
/// # Ok::<(), kernite::Error>(())
/// ```
#[inline(always)]
#[track_caller]
pub fn reduce<T: Exchange<Form>, Form>(value: T, combine: impl Fn(T, T) -> T) -> T {
    let total = warp::reduce(value, &combine);
    let threads = block::dim().volume();
    let are_few = size_of::<T>() <= size_of::<u32>() || size_of::<T>() * warps() <= 64;
    if are_few || threads < warp::size() || !threads.is_power_of_two() {
        return first_totals(total, warps(), combine).unwrap_or(total);
    }
    // A thread that held all the totals of a wider value would take many registers.
    let own = with_totals(total, |totals| T::load(&totals[warp::lane() % warps()]));
    warp::reduce_runs(own, warps(), combine)
}

/// The values of the threads up to and with this one, combined in their order. See [`reduce`].
#[inline(always)]
#[track_caller]
pub fn scan<T: Exchange<Form>, Form>(value: T, combine: impl Fn(T, T) -> T) -> T {
    let within = warp::scan(value, &combine);
    first_totals(within, warp::index(), &combine).map_or(within, |earlier| combine(earlier, within))
}

/// Like [`scan`], without this thread's own value. The first thread gets `identity`.
#[inline(always)]
#[track_caller]
pub fn exclusive_scan<T: Exchange<Form>, Form>(
    value: T,
    identity: T,
    combine: impl Fn(T, T) -> T,
) -> T {
    let inclusive = warp::scan(value, &combine);
    let within = Some(warp::shuffle_up(inclusive, 1)).filter(|_| warp::lane() > 0);
    match (first_totals(inclusive, warp::index(), &combine), within) {
        (Some(earlier), Some(within)) => combine(earlier, within),
        (earlier, within) => earlier.or(within).unwrap_or(identity),
    }
}

#[inline(always)]
fn warps() -> usize {
    block::dim().volume().div_ceil(warp::size())
}

/// The totals of the first `count` warps, combined. Each warp's last lane gives its `total`.
#[inline(always)]
#[track_caller]
fn first_totals<T: Exchange<Form>, Form>(
    total: T,
    count: usize,
    combine: impl Fn(T, T) -> T,
) -> Option<T> {
    let combined = with_totals(total, |totals| {
        let mut combined = T::load(&totals[0]);
        // The bound is the same in all threads, so that the loop can unroll.
        #[allow(clippy::needless_range_loop)]
        for warp in 1..warps() {
            if warp < count {
                combined = combine(combined, T::load(&totals[warp]));
            }
        }
        combined
    });
    (count > 0).then_some(combined)
}

/// Lets every thread `read` the totals of all warps.
#[inline(always)]
#[track_caller]
fn with_totals<T: Exchange<Form>, Form>(
    total: T,
    read: impl FnOnce(&[T::Cells; MAX_WARPS]) -> T,
) -> T {
    let totals = shared!([T::Cells; MAX_WARPS]);
    if warp::lane() + 1 == warp::lanes() {
        total.store(&totals[warp::index()]);
    }
    block::sync();
    let result = read(totals);
    // The next call writes the same cells.
    block::sync();
    result
}
