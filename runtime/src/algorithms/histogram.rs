//! Counts of elements by bin. Each block counts in shared memory first, if the bins fit there.

use core::sync::atomic::Ordering::Relaxed;

use super::lanes::strided;
use super::tuning::{self, RESIDENT, SHARED_COUNTERS, THREADS};
use super::{Element, Index, Sendable, check_fits};
use crate::hint::unroll_fully;
use crate::prelude::*;
use crate::{Pod, Queue, Result};

/// Sets `counts[b]` to the number of elements whose `bin` is `b`. A bin past the end is not counted.
pub fn histogram<T: Element, I: Index>(
    queue: &impl Queue,
    input: &DeviceSlice<T>,
    counts: &mut DeviceSlice<I>,
    bin: impl Fn(T) -> usize + Sendable,
) -> Result<()> {
    check_fits::<I>("counts", input.len())?;
    // No block may count to 2³².
    let most = (RESIDENT * queue.device().info().multiprocessors()).max(input.len() >> 31);
    let blocks = input.len().div_ceil(tuning::wide::<T, ()>().tile()).min(most);
    // With a copy of the bins for each lane, no banks conflict. But a block must also add the copies up.
    let cells = counts.len() + 1;
    let copies =
        (SHARED_COUNTERS.min(input.len() / blocks.max(1) / 8) / cells).clamp(1, 32).ilog2();
    let bytes = if cells <= SHARED_COUNTERS { size_of::<u32>() * (cells << copies) } else { 0 };
    queue.zero(counts)?;
    let grid = Grid::new(blocks, THREADS).shared_bytes(bytes);
    count_bins::<T, I>::launch(queue, grid, input, counts, copies, bin)
}

/// Shared memory has 2^`copies` counters for each bin and for all past the end, or none.
#[kernel(block = THREADS)]
fn count_bins<T: Pod, I: Pod + Index>(
    input: &[T],
    counts: &[Slot<I>],
    copies: u32,
    bin: impl Fn(T) -> usize,
) {
    let (shape, own) = (const { tuning::wide::<T, ()>() }, block::dynamic_shared::<AtomicU32>());
    let (mut counted, copies) = (0, 1 << copies.min(5));
    if !own.is_empty() {
        strided(thread::rank(), own.len(), THREADS).for_each(|n| own[n].store(0, Relaxed));
        block::sync();
        let (lane, last) = ((thread::rank() % copies) as u32, (own.len() - 1) as u32);
        counted = input.len() / shape.span() * shape.span();
        for start in strided(shape.start(block::index().x), counted, grid::dim().x * shape.tile()) {
            let items = shape.load_whole(input, start);
            for n in 0..shape.items() {
                unroll_fully();
                let first = bin(items[n]).min(SHARED_COUNTERS) as u32 * copies as u32;
                own[(first + lane).min(last) as usize].fetch_add(1, Relaxed);
            }
        }
        block::sync();
        for bin in strided(thread::rank(), counts.len(), THREADS) {
            let copy = |n: usize| own[bin * copies + (bin + n) % copies].load(Relaxed);
            if let count @ 1.. = (0..copies).map(copy).sum() {
                I::add_atomically(&counts[bin], count);
            }
        }
    }
    for i in strided(counted + thread::global_index(), input.len(), grid::threads()) {
        counts.get(bin(input[i])).inspect(|count| I::add_atomically(count, 1));
    }
}
