//! Kernels that several tests use.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::Instant;

use kernite::prelude::*;
use kernite::{Queue, Result};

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

/// Enough rounds that the host gets far ahead, on a real GPU or an emulated one.
pub fn rounds(device: &Device) -> u32 {
    static MEASURED: Mutex<BTreeMap<String, u32>> = Mutex::new(BTreeMap::new());
    let measure = |id: &String| -> Result<u32> {
        let (device, mut rounds) = (Device::open(id)?, 64);
        let (from, mut to) = (device.zeroed(1)?, device.zeroed(1)?);
        late_copy::kernel().load(&device)?;
        loop {
            let start = Instant::now();
            late_copy::launch(&device, Grid::new(1, 1), rounds, &from, &mut to)?;
            device.wait()?;
            if start.elapsed().as_millis() >= 20 {
                return Ok(rounds);
            }
            rounds *= 4;
        }
    };
    *MEASURED
        .lock()
        .unwrap()
        .entry(device.info().id())
        .or_insert_with_key(|id| measure(id).unwrap())
}

/// Copies so late that work which is not ordered after it overtakes it.
pub fn slow_copy(
    queue: &impl Queue,
    from: &DeviceSlice<u32>,
    to: &mut DeviceSlice<u32>,
) -> Result<()> {
    late_copy::launch(queue, Grid::new(1, 1), rounds(from.device()), from, to)
}
