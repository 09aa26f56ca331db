//! Reductions, scans, selections and sorts of whole buffers, on every device.
//!
//! ```
//! use kernite::prelude::*;
//!
//! embed_kernels!(); // only in a crate that has no `#[kernel]`
//!
//! fn main() -> kernite::Result<()> {
//!     let device = Device::best()?;
//! #   let device = Device::cpu();
//!     let mut x = device.upload(&[30_u32, 4, 10])?;
//!     assert_eq!(algorithms::reduce(&device, &x, 0, |a, b| a + b)?, 44);
//!     algorithms::sort(&device, &mut x)?;
//!     assert_eq!(algorithms::select(&device, &x, |v| v > 9)?.to_vec()?, [10, 30]);
//!     Ok(())
//! }
//! ```
//!
//! A function that returns a value or a buffer waits for it. Each has a form whose name ends in
//! `_into`. Those and all the other functions leave their results on the device, do not wait, and can
//! go into a [graph](crate::Device::capture).
//!
//! An operation must be associative, and need not be commutative. Its operands are grouped the same
//! way in each run on one device, so floats give the same bits. Lengths that do not match and a
//! failed allocation are errors that change no buffer. A panic in a closure is a
//! [fault](crate::Fault), after which the outputs hold unspecified values.
//!
//! A closure is compiled into a kernel, so it captures values with `move`, and no references.

#![forbid(unsafe_code)]
// A kernel takes each buffer as a parameter, and an array stays in registers only if a counter indexes it.
#![allow(clippy::too_many_arguments, clippy::needless_range_loop)]

mod by_key;
mod elementwise;
mod fills;
mod histogram;
mod lanes;
mod merge_path;
mod merge_sort;
mod prefix;
mod radix_sort;
mod reduce;
mod scan;
mod select;
mod staging;
mod traits;
mod tuning;
mod words;

pub use self::by_key::{reduce_by_key, reduce_by_key_into};
pub use self::elementwise::{for_each, gather, lower_bound, map, map_indices, scatter, zip_map};
pub use self::fills::{fill_normal, fill_uniform};
pub use self::histogram::histogram;
pub use self::merge_sort::{segmented_sort, segmented_sort_by, sort_by};
pub use self::radix_sort::{sort, sort_descending, sort_pairs, sort_pairs_descending};
pub use self::reduce::{
    arg_max, arg_max_into, arg_min, arg_min_into, map_reduce, map_reduce_into, reduce, reduce_into,
    segmented_reduce, zip_reduce, zip_reduce_into,
};
pub use self::scan::{exclusive_scan, scan};
pub use self::select::{partition, partition_into, select, select_into, unique, unique_into};
pub use self::traits::{Element, Index, Sendable, SortKey};
use crate::{Buffer, Error, ErrorKind, Queue, Result};

/// Refuses the argument `name` unless it has as many elements as are `needed`.
fn check_len(name: &str, len: usize, needed: usize) -> Result<()> {
    if len == needed {
        return Ok(());
    }
    let message = format!("`{name}` has {len} elements, and must have {needed}");
    Err(Error::new(ErrorKind::OutOfRange, message))
}

/// Refuses the argument `name` if its elements cannot hold the `greatest` result.
fn check_fits<I: Index>(name: &str, greatest: usize) -> Result<()> {
    if I::from_usize(greatest).to_usize() == greatest {
        return Ok(());
    }
    let message = format!("the elements of `{name}` must hold up to {greatest}; use `u64`");
    Err(Error::new(ErrorKind::OutOfRange, message))
}

/// Waits for the one element that `write` gives a value.
fn wait_for<T: Element>(
    queue: &impl Queue,
    write: impl FnOnce(&mut Buffer<T>) -> Result<()>,
) -> Result<T> {
    let (mut result, mut value) = (queue.scratch(1)?, [T::zeroed()]);
    write(&mut result)?;
    result.read(&mut value).map(|()| value[0])
}

/// The first `len` elements, in memory of their own if most of the buffer would be wasted.
fn trimmed<T: Element>(queue: &impl Queue, mut buffer: Buffer<T>, len: usize) -> Result<Buffer<T>> {
    let is_wasteful = len < buffer.len() / 4;
    buffer.truncate(len);
    if !is_wasteful {
        return Ok(buffer);
    }
    let mut copy = queue.scratch(len)?;
    queue.copy(&buffer, &mut copy).map(|()| copy)
}

/// The argument for a buffer that an instance of a kernel does not use.
fn unused(queue: &impl Queue) -> Result<Buffer<()>> {
    queue.scratch(0)
}
