//! What a buffer holds at first. It is made on the device, as the host would take minutes in all.

use kernite::prelude::*;
use kernite::random::Philox;

/// As in `cub.cu`.
pub const SEGMENT: usize = 1024;

#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "all"), allow(dead_code))]
pub enum Input {
    Zeros(usize),
    Random(usize),
    /// 0, 1, 2 and so on.
    Indices(usize),
    /// Runs of about eight equal numbers.
    Runs(usize),
    /// The bounds of the segments of so many elements.
    Offsets(usize),
}

impl Input {
    /// The words of a count.
    pub const COUNT: Self = Self::Zeros(2);

    pub fn make(self, device: &Device) -> kernite::Result<Buffer<u32>> {
        let (len, stride) = match self {
            Self::Zeros(len) => (len, Some(0)),
            Self::Indices(len) => (len, Some(1)),
            Self::Offsets(len) => (len / SEGMENT + 1, Some(SEGMENT)),
            Self::Random(len) | Self::Runs(len) => (len, None),
        };
        let (mut words, is_step) = (device.zeroed(len)?, matches!(self, Self::Runs(_)));
        write::launch(device, Grid::cover(len), stride, is_step, &mut words)?;
        if is_step {
            let steps = words.to_device(device)?;
            algorithms::scan(device, &steps, &mut words, u32::wrapping_add)?;
        }
        Ok(words)
    }
}

#[kernel]
fn write(stride: Option<usize>, is_step: bool, words: Disjoint<u32>) {
    for (i, word) in words {
        let random = (Philox::new(1, i as u64).uniform::<f64>() * 2_f64.powi(32)) as u32;
        *word = match stride {
            Some(stride) => (i * stride) as u32,
            None if is_step => random.is_multiple_of(8).into(),
            None => random,
        };
    }
}
