//! Getting a basis's matrices into constant memory.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use kernite::Stream;
use kernite::prelude::*;

use crate::{Error, Real, Result};

static NEXT_ID: AtomicU64 = AtomicU64::new(1);

/// The matrices that were last copied to `C_B` and to `C_G`, on any device.
static LOADED: [AtomicU64; 2] = [const { AtomicU64::new(0) }; 2];

/// A matrix on a device. It never changes, so its id stands for its entries.
#[derive(Debug)]
pub struct DeviceMatrix<T> {
    pub entries: Buffer<T>,
    id: u64,
}

impl<T: Real> DeviceMatrix<T> {
    /// Copies a matrix of this many `rows`, and its transpose.
    pub fn new(device: &Device, entries: &[f64], rows: usize) -> Result<Self> {
        let columns = entries.len() / rows;
        let transpose = (0..columns).flat_map(|column| entries[column..].iter().step_by(columns));
        let entries = Vec::from_iter(entries.iter().chain(transpose).copied().map(T::nearest));
        Ok(Self { entries: device.upload(&entries)?, id: NEXT_ID.fetch_add(1, Relaxed) })
    }
}

/// Calls `launch` with `b` in `C_B` and `g` in `C_G`, copying only what is not there already.
///
/// The lock keeps other threads' matrices out until then, and Kernite orders the streams.
pub fn with_constants<T: Real>(
    stream: &Stream,
    b: &DeviceMatrix<T>,
    g: Option<&DeviceMatrix<T>>,
    launch: impl FnOnce() -> Result<()>,
) -> Result<()> {
    let device = b.entries.device();
    if device != stream.device() {
        let message = "the basis was made on another `Device` than the stream";
        return Err(Error::Basis(message.into()));
    }
    let _constants = device.lock_constants();
    for (matrix, constant, loaded) in [(Some(b), T::B, &LOADED[0]), (g, T::G, &LOADED[1])] {
        if let Some(matrix) = matrix.filter(|matrix| matrix.id != loaded.load(Relaxed)) {
            // A copy that fails may have changed the constant.
            loaded.store(0, Relaxed);
            constant.copy_from(device, &matrix.entries)?;
            loaded.store(matrix.id, Relaxed);
        }
    }
    launch()
}
