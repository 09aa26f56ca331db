//! What a barrier and a shuffle cost each thread. One block runs, and so one core.

use anyhow::Result;
use kernite::prelude::*;
use kernite::warp;

use crate::shortest_runs;

const ROUNDS: usize = 100;

#[kernel]
fn barriers() {
    (0..ROUNDS).for_each(|_| block::sync());
}

#[kernel]
fn shuffles(values: Disjoint<u32>) {
    for (_, value) in values {
        (0..ROUNDS).for_each(|_| *value = warp::shuffle_xor(*value, 1));
    }
}

pub fn measure() -> Result<()> {
    println!("\n| Threads of a block | Barrier | Shuffle |\n| --- | --- | --- |");
    let device = Device::cpu();
    for threads in [64, 256, 1024] {
        let (grid, mut values) = (Grid::new(1, threads), device.zeroed(threads)?);
        let mut synchronise = || Ok(barriers::launch(&device, grid)?);
        let mut exchange = || Ok(shuffles::launch(&device, grid, &mut values)?);
        let times = shortest_runs([&mut synchronise, &mut exchange])?;
        let [barrier, shuffle] = times.map(|time| time * 1e9 / (ROUNDS * threads) as f64);
        println!("| {threads} | {barrier:.1} ns | {shuffle:.1} ns |");
    }
    Ok(())
}
