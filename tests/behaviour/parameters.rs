//! Parameters beyond the 4 KiB that CUDA 12.0 takes.

use kernite::prelude::*;
use kernite_tests::{embedded_ptx, on_every_device};

/// With the launch's sizes and one buffer, this fills all whole words of the 32,764 bytes.
const ENTRIES: usize = 4089;

#[kernel]
fn look_up<const N: usize>(table: [u64; N], values: Disjoint<u64>) {
    for (_, value) in values {
        *value = table[*value as usize];
    }
}

#[test]
fn the_largest_arrive_whole_and_only_they_need_a_later_ptx() {
    let table: [u64; ENTRIES] = std::array::from_fn(|n| (n * n + 7) as u64);
    let places = [0, 511, 512, ENTRIES - 1];
    on_every_device(|device| {
        let mut values = device.upload(&places.map(|n| n as u64))?;
        look_up::launch(device, Grid::cover(4), table, &mut values)?;
        assert_eq!(values.to_vec()?, places.map(|n| table[n]));

        let mut values = device.upload(&[505])?;
        look_up::launch(device, Grid::cover(1), [9; 506], &mut values)?;
        assert_eq!(values.to_vec()?, [9]);
        Ok(())
    });
    let is_oldest = |kernel| embedded_ptx(kernel).iter().any(|ptx| ptx.contains(".version 8.0"));
    assert!(is_oldest("look_up<506>") && !is_oldest("look_up<4089>"));
}
