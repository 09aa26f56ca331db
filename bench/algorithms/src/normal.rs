//! A fill with normal `f32`s, beside cuRAND's Philox. The two draw different numbers.

use std::ffi::c_void;
use std::ptr::null_mut;

use anyhow::{Result, ensure};
use kernite::Stream;
use kernite::prelude::*;
use kernite::random::Philox;
use libloading::Library;

/// `CURAND_RNG_PSEUDO_PHILOX4_32_10`.
const PHILOX: i32 = 161;

type Handle = *mut c_void;

struct Curand {
    library: Library,
    generator: Handle,
}

impl Curand {
    /// `None` without the library.
    fn open(stream: &Stream) -> Result<Option<Self>> {
        let mut generator = null_mut();
        // SAFETY: the library's initialisers only register its kernels, and these are its prototypes.
        unsafe {
            let Ok(library) = Library::new("libcurand.so.10") else { return Ok(None) };
            let create: unsafe extern "C" fn(&mut Handle, i32) -> i32 =
                *library.get("curandCreateGenerator")?;
            let set_stream: unsafe extern "C" fn(Handle, Handle) -> i32 =
                *library.get("curandSetStream")?;
            ensure!(create(&mut generator, PHILOX) == 0, "cuRAND has no generator");
            ensure!(set_stream(generator, stream.as_raw()) == 0, "cuRAND refuses the stream");
            Ok(Some(Self { library, generator }))
        }
    }

    fn fill(&self, values: &mut Buffer<f32>) -> Result<()> {
        // SAFETY: this is its prototype, and the caller waits before it uses the buffer.
        let status = unsafe {
            let generate: unsafe extern "C" fn(Handle, usize, usize, f32, f32) -> i32 =
                *self.library.get("curandGenerateNormal")?;
            generate(self.generator, values.as_ptr().addr(), values.len(), 0.0, 1.0)
        };
        ensure!(status == 0, "cuRAND failed with the status {status}");
        Ok(())
    }
}

/// Checks both sides, and returns their median times in microseconds.
pub fn measure(
    stream: &Stream,
    has_rival: bool,
    len: usize,
    samples: usize,
) -> Result<(f64, Option<f64>)> {
    let rival = if has_rival { Curand::open(stream)? } else { None };
    let (mut values, mut generator) = (stream.device().zeroed::<f32>(len)?, Philox::new(1, 0));
    let mut times = [Vec::new(), Vec::new()];
    for sample in 0..=samples {
        for (side, times) in times.iter_mut().enumerate().take(1 + usize::from(rival.is_some())) {
            stream.zero(&mut values)?;
            let time = crate::time(stream, || match rival.as_ref().filter(|_| side == 1) {
                Some(rival) => rival.fill(&mut values),
                None => Ok(algorithms::fill_normal(stream, &mut values, &mut generator)?),
            })?;
            match sample {
                0 => check_moments(&values.to_vec()?)?,
                _ => times.push(time),
            }
        }
    }
    Ok(crate::medians(times))
}

/// Each must be within six of its own deviations.
fn check_moments(values: &[f32]) -> Result<()> {
    let count = values.len() as f64;
    for (power, expected, variance) in [(1, 0.0, 1.0), (2, 1.0, 2.0), (4, 3.0, 96.0)] {
        let moment = values.iter().map(|&it| f64::from(it).powi(power)).sum::<f64>() / count;
        let is_near = (moment - expected).abs() < 6.0 * f64::sqrt(variance / count);
        ensure!(is_near, "the mean of the power {power} is {moment}");
    }
    Ok(())
}
