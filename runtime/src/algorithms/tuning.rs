//! The sizes of blocks and tiles, chosen for an H100.

use super::lanes::{MAX_ITEMS, Shape, Wide};

/// The threads of a block, in all kernels but the radix sort's.
pub const THREADS: usize = 256;

/// The most blocks of a kernel whose blocks each take many tiles.
pub const BLOCKS: usize = 2048;

/// How often a thread looks for another block's result before it does without.
pub const PATIENCE: u32 = 1 << 11;

/// The nanoseconds between two looks.
pub const PAUSE: u32 = 100;

/// The average length from which a segment gets a block, and not a warp.
pub const LONG_SEGMENT: usize = 4096;

/// The most counters of a histogram in shared memory. That is 32 copies of 256 bins and one for the rest.
pub const SHARED_COUNTERS: usize = 32 * 257;

/// The threads of a block of the radix sort.
pub const SORT_THREADS: usize = 384;

/// The blocks of the radix sort that a multiprocessor should hold.
pub const SORT_BLOCKS: usize = 2;

/// The widest value that the radix sort moves through shared memory.
pub const STAGED_BYTES: usize = 16;

/// The most blocks of a reduction. Short ones leave the device idle for less time at the end.
pub const SHARES: usize = 4096;

/// The blocks that a multiprocessor should hold, of the kernels that take much shared memory.
pub const RESIDENT: usize = 6;

/// How many tiles after its own a block has the cache fetch.
pub const AHEAD: usize = 301;

/// The `T`s in one wide access, or 1 if they do not fill it.
const fn run<T>() -> usize {
    if size_of::<Wide>().is_multiple_of(size_of::<T>()) { fitting::<T>(16, 16) } else { 1 }
}

/// For a reduction or a count of `T`s, with a `U` beside each.
pub const fn wide<T, U>() -> Shape {
    let run = run::<T>();
    Shape { run, rows: fitting::<(T, U)>(128 / run, if run > 4 { MAX_ITEMS / run } else { 8 }) }
}

/// For a scan or a selection. A lane has at most 64 elements.
pub const fn staged<T>() -> Shape {
    let run = run::<T>();
    Shape { run, rows: odd(fitting::<T>(112 / run, 64 / run)) }
}

/// The blocks of those that a multiprocessor should hold. A partition has its elements in registers too.
pub const fn staged_blocks<T>(is_partition: bool) -> usize {
    if size_of::<T>() > 8 {
        1
    } else if is_partition {
        4
    } else {
        RESIDENT
    }
}

/// For a reduction by key. A lane has at most 32 elements.
pub const fn by_key<K, V>() -> Shape {
    let run = if size_of::<K>() < size_of::<V>() { run::<V>() } else { run::<K>() };
    Shape { run, rows: odd(fitting::<(K, V)>(160 / run, 32 / run)) }
}

/// The blocks of that which a multiprocessor should hold.
pub const fn by_key_blocks<K, V>() -> usize {
    if size_of::<(K, V)>() <= 8 { 4 } else { 1 }
}

/// The shared memory that a sweep of the radix sort takes for each element.
pub const fn staged_bytes(key: usize, value: usize) -> usize {
    if value <= STAGED_BYTES && value > key { value } else { key }
}

/// For a sweep of the radix sort, by the bytes of a key and of a value.
pub const fn radix(key: usize, value: usize) -> Shape {
    Shape { run: 1, rows: fitting::<u8>(112 / staged_bytes(key, value), 20) }
}

/// The elements of each thread in the merge sort.
pub const fn merge<T>() -> usize {
    odd(fitting::<T>(72, 15))
}

/// Rounds down. With an odd stride, the lanes use different banks of shared memory.
const fn odd(count: usize) -> usize {
    (count - 1) | 1
}

/// How many `T`s fit in `bytes`, but from 1 to `most`.
const fn fitting<T>(bytes: usize, most: usize) -> usize {
    match bytes.checked_div(size_of::<T>()) {
        Some(0) => 1,
        Some(count) if count < most => count,
        _ => most,
    }
}
