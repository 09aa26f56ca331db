//! Checking and timing a kernel and its twin, and printing their row of the table.

use std::time::Duration;

use anyhow::{Context, Result};
use kernite::prelude::*;
use kernite::{DeviceKind, Pod};

use crate::twin::{Rival, Twins};

const WARM_UPS: usize = 3;
const SAMPLES: usize = 21;
/// A sample is this many launches in a row, so that the host's delay before the first is small.
const BATCH: u32 = 10;

pub struct Bench {
    pub device: Device,
    rival: Option<Rival>,
}

/// One row of the table.
pub struct Case<'a, T> {
    pub name: String,
    /// The least traffic to memory, if that is what limits the kernel.
    pub bytes: Option<usize>,
    pub output: &'a mut Buffer<T>,
    /// What fills the output before each check: a wrong value, unless the kernel adds to it.
    pub initial: T,
    pub check: &'a dyn Fn(&[T]) -> Result<()>,
}

impl Bench {
    pub fn start(device: Device) -> Result<Self> {
        let rival = if device.kind() == DeviceKind::Cuda { Rival::find()? } else { None };
        let bench = Self { device, rival };
        println!("{}: a copy moves {:.0} GB/s\n", bench.device, bench.copy_rate()?);
        println!("| Kernel | Kernite, ms | nvcc, ms | Speed against nvcc | GB/s |");
        println!("| --- | --- | --- | --- | --- |");
        Ok(bench)
    }

    /// The kernels of a CUDA C++ `source`, if there is an nvcc and an NVIDIA GPU.
    pub fn twins(&self, source: &str) -> Result<Option<Twins>> {
        self.rival.as_ref().map(|rival| rival.compile(source)).transpose()
    }

    /// Scales down a `count` that is meant for a GPU, if the device is the CPU.
    pub fn size(&self, count: usize) -> usize {
        if self.device.kind() == DeviceKind::Cpu { count / 512 } else { count }
    }

    fn copy_rate(&self) -> Result<f64> {
        let values: Vec<_> = (0..self.size(1 << 26)).map(|_| fastrand::u64(..)).collect();
        let (from, mut to) = (self.device.upload(&values)?, self.device.zeroed(values.len())?);
        let mut sample = || self.device.time(|| (0..BATCH).try_for_each(|_| to.copy_from(&from)));
        let samples = (0..WARM_UPS + SAMPLES).map(|_| sample()).collect::<Result<_, _>>()?;
        Ok(2.0 * size_of_val(&*values) as f64 / median_milliseconds(samples) / 1e6)
    }

    /// Checks both sides, then times them in turn.
    pub fn compare<T: DeviceCopy + Pod>(
        &self,
        Case { name, bytes, output, initial, check }: Case<T>,
        kernel: impl Fn(&mut Buffer<T>) -> kernite::Result<()>,
        twin: Option<impl Fn() -> Result<()>>,
    ) -> Result<()> {
        let (twin, initial) = (self.rival.as_ref().zip(twin), vec![initial; output.len()]);
        output.write(&initial)?;
        kernel(output)?;
        check(&output.to_vec()?).with_context(|| format!("{name} is wrong"))?;
        if let Some((rival, twin)) = &twin {
            output.write(&initial)?;
            self.device.wait()?;
            rival.time(twin)?;
            check(&output.to_vec()?).with_context(|| format!("the twin of {name} is wrong"))?;
        }

        let (mut ours, mut theirs) = (Vec::new(), Vec::new());
        for _ in 0..WARM_UPS + SAMPLES {
            ours.push(self.device.time(|| (0..BATCH).try_for_each(|_| kernel(output)))?);
            if let Some((rival, twin)) = &twin {
                theirs.push(rival.time(|| (0..BATCH).try_for_each(|_| twin()))?);
            }
        }
        let (ours, theirs) = (median_milliseconds(ours), twin.map(|_| median_milliseconds(theirs)));
        let rival =
            theirs.map_or(" | ".into(), |theirs| format!("{theirs:.3} | {:.2}×", theirs / ours));
        let rate =
            bytes.map(|bytes| format!("{:.0}", bytes as f64 / ours / 1e6)).unwrap_or_default();
        println!("| {name} | {ours:.3} | {rival} | {rate} |");
        Ok(())
    }
}

/// The time of one launch.
fn median_milliseconds(mut samples: Vec<Duration>) -> f64 {
    let warm = &mut samples[WARM_UPS..];
    warm.sort();
    warm[warm.len() / 2].as_secs_f64() * 1e3 / f64::from(BATCH)
}
