//! The checker beside the CPU device, on kernels whose atomics it must follow.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};

use anyhow::Result;
use kernite::prelude::*;

use crate::shortest_runs;

const BLOCK: usize = 256;
const THREADS: usize = 1 << 18;

/// Counts in shared memory, and then adds the block's counts to the grid's.
#[kernel(block = 256)]
fn histogram(counts: &[AtomicU32], values: &[Slot<u32>]) {
    let (own, i) = (shared!([AtomicU32; BLOCK]), thread::rank());
    own[i].store(0, Relaxed);
    block::sync();
    own[values[thread::global_index()].get() as usize % BLOCK].fetch_add(1, Relaxed);
    block::sync();
    counts[i].fetch_add(own[i].load(Relaxed), Relaxed);
}

/// Each block leaves its sum in its first cell, and the last to finish adds those.
#[kernel(block = 256)]
fn last_block(finished: &[AtomicU32], values: &[Slot<u32>]) {
    let sum = block::reduce(values[thread::global_index()].get(), u32::wrapping_add);
    if thread::rank() == 0 {
        values[thread::global_index()].set(sum);
        if (finished[0].fetch_add(1, AcqRel) as usize + 1).is_multiple_of(grid::dim().x) {
            let sums = values.iter().step_by(BLOCK).map(|sum| sum.get());
            values[0].set(sums.fold(0, u32::wrapping_add));
        }
    }
}

/// Each thread takes one of 256 locks.
#[kernel(block = 256)]
fn locks(locks: &[AtomicU32], values: &[Slot<u32>]) {
    let i = thread::global_index() * 7 % BLOCK;
    while locks[i].compare_exchange(0, 1, Acquire, Relaxed).is_err() {}
    values[i].set(values[i].get().wrapping_add(1));
    locks[i].store(0, Release);
}

/// Each thread updates its own cell, and counts itself.
#[kernel(block = 256)]
fn counter(count: &[AtomicU32], values: &[Slot<u32>]) {
    let own = &values[thread::global_index()];
    own.set(own.get().wrapping_add(1));
    count[0].fetch_add(1, SeqCst);
}

type Launch = fn(&Device, Grid, &mut Buffer<u32>, &mut Buffer<u32>) -> kernite::Result<()>;

pub fn compare() -> Result<()> {
    println!("\n| Kernel | Checker | CPU device | Ratio |\n| --- | --- | --- | --- |");
    row("histogram", histogram::launch)?;
    row("last block", last_block::launch)?;
    row("locks", locks::launch)?;
    row("counter", counter::launch)
}

fn row(name: &str, launch: Launch) -> Result<()> {
    let on = |device: Device| -> Result<_> {
        let mut atomics = device.zeroed(BLOCK)?;
        let mut values = device.upload(&Vec::from_iter(0..THREADS as u32))?;
        Ok(move || Ok(launch(&device, Grid::cover(THREADS), &mut atomics, &mut values)?))
    };
    let times = shortest_runs([&mut on(Device::checker())?, &mut on(Device::cpu())?])?;
    let [checked, plain] = times.map(|time| time * 1e3);
    println!("| {name} | {checked:.1} ms | {plain:.2} ms | {:.1} |", checked / plain);
    Ok(())
}
