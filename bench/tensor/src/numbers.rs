//! The types of element, and random matrices of them.

use cudarc::cublas::sys::cudaDataType;
use half::{bf16, f16};
use kernite::prelude::*;
use kernite::random::Philox;
use kernite::{Pod, Result};

pub trait Number: Pod + DeviceCopy + Send + Sync + Into<f64> {
    const NAME: &str;
    const IN_CUBLAS: cudaDataType;
    /// The error of a result, as a share of the size of a typical one.
    const TOLERANCE: f64;

    fn round(value: f32) -> Self;
}

macro_rules! numbers {
    ($($type:ident, $cublas:ident, $tolerance:literal, $round:path;)*) => {$(
        impl Number for $type {
            const NAME: &str = stringify!($type);
            const IN_CUBLAS: cudaDataType = cudaDataType::$cublas;
            const TOLERANCE: f64 = $tolerance;

            #[inline]
            fn round(value: f32) -> Self {
                $round(value)
            }
        }
    )*};
}

// With TF32, an `f32` would be off by about 1e-3.
numbers! {
    f16, CUDA_R_16F, 4e-3, f16::from_f32;
    bf16, CUDA_R_16BF, 3e-2, bf16::from_f32;
    f32, CUDA_R_32F, 5e-5, f32::from;
    f64, CUDA_R_64F, 1e-12, f64::from;
}

/// Normal numbers with this `deviation`.
pub fn random<T: Number>(device: &Device, len: usize, deviation: f32) -> Result<Buffer<T>> {
    let (mut values, seed) = (device.zeroed(len)?, fastrand::u64(..));
    draw::<T>::launch(device, Grid::cover(len), seed, deviation, &mut values).map(|()| values)
}

#[kernel]
fn draw<T: Number>(seed: u64, deviation: f32, values: Disjoint<T>) {
    for (i, value) in values {
        *value = T::round(deviation * Philox::new(seed, i as u64).normal::<f32>());
    }
}

/// The `len` elements from `start` on.
pub fn read<T: Number>(buffer: &Buffer<T>, start: usize, len: usize) -> Result<Vec<f64>> {
    Ok(buffer.view(start..start + len)?.to_vec()?.into_iter().map(T::into).collect())
}

/// How many elements of two results are further apart than both may be off, or are not numbers.
pub fn mismatches<T: Number>(ours: &Buffer<T>, theirs: &Buffer<T>) -> Result<u32> {
    let mut count = ours.device().zeroed(1)?;
    compare::<T>::launch(ours.device(), Grid::cover(ours.len()), ours, theirs, &mut count)?;
    Ok(count.to_vec()?[0])
}

#[kernel]
fn compare<T: Number>(ours: &[T], theirs: &[T], count: &[AtomicU32]) {
    if let Some((&a, &b)) = ours.get(thread::global_index()).zip(theirs.get(thread::global_index()))
    {
        let is_near = (a.into() - b.into()).abs() <= 2.0 * T::TOLERANCE;
        if !is_near {
            count[0].fetch_add(1, Ordering::Relaxed);
        }
    }
}
