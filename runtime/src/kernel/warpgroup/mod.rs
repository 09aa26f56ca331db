//! Groups of 128 threads that multiply matrices together: Hopper's `wgmma`.
//!
//! A product has 64 rows. Its right factor is in a [`SharedTile`](crate::SharedTile), and its left
//! one there or in registers. It runs beside the threads, which get the sums when they wait for it.
//! Other processors get the same product from plain arithmetic, with another order of the additions.
//!
//! ```
//! # use kernite::prelude::*;
//! # let device = Device::cpu();
//! use kernite::{SharedTile, warpgroup};
//!
//! #[kernel(block = 128)]
//! fn gram(a: &[i8], product: &[Slot<i32>]) {
//!     let tile = shared!(SharedTile<i8, 64, 32>);
//!     for i in (thread::rank()..64 * 32).step_by(128) {
//!         tile[(i / 32, i % 32)].set(a[i]);
//!     }
//!     warpgroup::each(|group| {
//!         let sums = group.multiply(tile, tile.transposed()).wait();
//!         sums.for_each(|row, column, sum| product[row * 64 + column].set(sum));
//!     });
//! }
//!
//! let (a, mut product) = (device.filled(64 * 32, 2)?, device.zeroed(64 * 64)?);
//! gram::launch(&device, Grid::new(1, 128), &a, &mut product)?;
//! assert_eq!(product.to_vec()?, [128; 64 * 64]);
//! # Ok::<(), kernite::Error>(())
//! ```

mod accumulator;
mod element;
mod factor;
mod group;
mod hopper;
mod narrow;
mod portable;
mod product;

pub use self::accumulator::Accumulator;
pub(super) use self::element::Sum;
pub use self::element::{Element, Half, Rounded};
pub(super) use self::factor::{Factor, Holder, Source};
pub use self::factor::{Fragment, Left, Part, Right};
pub use self::group::{Warpgroup, each};
pub(super) use self::group::{desert, fence_for_engine, is_hopper, take_roles};
pub use self::narrow::{E4m3, E5m2, Tf32};
pub use self::product::Product;

/// The threads of a warpgroup.
pub const THREADS: usize = 128;

/// The rows of a product.
pub const ROWS: usize = 64;
