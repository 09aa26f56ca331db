//! Copies of pinned memory, beside the driver's own calls on its own allocations.

use std::time::Instant;

use anyhow::{Result, ensure};
use cudarc::driver::{result, sys};
use kernite::Device;

use crate::medians;

/// The host's seconds from the start of `copy` to its end, which includes a wait.
fn seconds(copy: impl FnOnce() -> Result<()>) -> Result<f64> {
    let start = Instant::now();
    copy().map(|()| start.elapsed().as_secs_f64())
}

pub fn run(device: &Device) -> Result<()> {
    [(1 << 20, 1001), (256 << 20, 21)]
        .into_iter()
        .try_for_each(|(bytes, rounds)| compare(device, bytes, rounds))
}

fn compare(device: &Device, bytes: usize, rounds: usize) -> Result<()> {
    let stream = device.new_stream()?;
    let raw_stream = stream.to_cudarc()?.cu_stream();
    let pattern: Vec<u8> = (0..bytes).map(|n| (n % 251) as u8).collect();
    let (mut host, mut buffer) = (device.pinned(bytes)?, device.zeroed(bytes)?);
    host.host_mut()?.copy_from_slice(&pattern);
    // SAFETY: the host's allocation is as large as the pattern.
    let (raw_host, raw_buffer) = unsafe {
        let raw_host = result::malloc_host(bytes, 0)?;
        raw_host.cast::<u8>().copy_from_nonoverlapping(pattern.as_ptr(), bytes);
        (raw_host, result::malloc_sync(bytes)?)
    };

    for is_upload in [true, false] {
        // SAFETY: both allocations have this size, and outlast the wait.
        let raw =
            || unsafe {
                match is_upload {
                    true => sys::cuMemcpyHtoDAsync_v2(raw_buffer, raw_host, bytes, raw_stream)
                        .result()?,
                    false => sys::cuMemcpyDtoHAsync_v2(raw_host, raw_buffer, bytes, raw_stream)
                        .result()?,
                }
                Ok(result::stream::synchronize(raw_stream)?)
            };
        let mut own = || {
            match is_upload {
                true => stream.copy(&host, &mut buffer)?,
                false => stream.copy(&buffer, &mut host)?,
            }
            Ok(stream.wait()?)
        };
        let times = medians(
            rounds,
            &mut [("raw", &mut || seconds(raw)), ("own", &mut || seconds(&mut own))],
        )?;
        let [raw, own] = [times[0], times[1]].map(|time| bytes as f64 / time / 1e9);
        let direction = if is_upload { "to the GPU" } else { "to the host" };
        println!(
            "{:4} MiB {direction:12} driver {raw:6.2} GB/s, Kernite {own:6.2} GB/s, {:.3}×",
            bytes >> 20,
            own / raw
        );
        if is_upload {
            host.host_mut()?.fill(0);
        }
    }
    ensure!(host.host()? == pattern, "the round trip changed the bytes");

    // SAFETY: neither is used again.
    unsafe { Ok(result::free_host(raw_host).and(result::free_sync(raw_buffer))?) }
}
