//! Kernels that several tests use.

use kernite::prelude::*;
use kernite::{DeviceKind, Queue, Result};

#[kernel]
pub fn add(amount: u32, values: Disjoint<u32>) {
    for (_, value) in values {
        *value += amount;
    }
}

#[kernel]
pub fn copy(from: &[u32], to: Disjoint<u32>) {
    for (i, value) in to {
        *value = from[i];
    }
}

#[kernel]
pub fn fail(values: Disjoint<u32>) {
    for (_, value) in values {
        assert!(*value == u32::MAX, "planted");
    }
}

/// Takes `rounds` dependent steps, and returns 0 in a way that no compiler foresees.
pub fn dawdle(rounds: u32) -> u32 {
    let end =
        (0..rounds).fold(rounds | 1, |x, _| (x ^ x << 13).rotate_left(7).wrapping_mul(0x2545_f491));
    u32::from(end == 0)
}

#[kernel]
fn late_copy(rounds: u32, from: &[u32], to: Disjoint<u32>) {
    let zero = dawdle(rounds) as usize;
    for (i, value) in to {
        *value = from[i + zero];
    }
}

/// Enough rounds that the host gets far ahead. AMD GPUs may be emulated.
pub fn rounds(device: &Device) -> u32 {
    if device.kind() == DeviceKind::Cuda { 1_000_000 } else { 2000 }
}

/// Copies so late that work which is not ordered after it overtakes it.
pub fn slow_copy(
    queue: &impl Queue,
    from: &DeviceSlice<u32>,
    to: &mut DeviceSlice<u32>,
) -> Result<()> {
    late_copy::launch(queue, Grid::new(1, 1), rounds(from.device()), from, to)
}
