//! Sorts segments of keys by a bitonic network in shared memory, with a block for each segment.

use crate::prelude::*;

const THREADS: usize = 256;
const LEN: usize = 2 * THREADS;

#[kernel(block = THREADS)]
fn bitonic_sort(keys: &[u32], sorted: &[Slot<u32>]) {
    let staged = shared!([Slot<u32>; LEN]);
    let (own, start) = (thread::rank(), block::index().x * LEN);
    for i in [own, own + THREADS] {
        staged[i].set(keys.get(start + i).copied().unwrap_or(u32::MAX));
    }
    for level in 0..LEN.ilog2() {
        let ascends = own >> level & 1 == 0;
        for stride in (0..=level).rev().map(|power| 1 << power) {
            block::sync();
            let low = 2 * own - own % stride;
            let (a, b) = (staged[low].get(), staged[low + stride].get());
            if (a > b) == ascends {
                staged[low].set(b);
                staged[low + stride].set(a);
            }
        }
    }
    block::sync();
    for i in [own, own + THREADS] {
        if let Some(slot) = sorted.get(start + i) {
            slot.set(staged[i].get());
        }
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let n = trial.size(16_000_000);
    let keys = trial.random(n, |rng| rng.u32(1..))?;
    trial.compare(Job {
        shape: Shape::new(n.div_ceil(LEN), THREADS),
        output: (n, 0),
        ours: &|device, grid, sorted| bitonic_sort::launch(device, grid, &keys.buffer, sorted),
        twin: &[&keys, &n],
        expected: &|i| {
            let start = i - i % LEN;
            *keys[start..n.min(start + LEN)].to_vec().select_nth_unstable(i - start).1
        },
        agreement: EXACT,
    })
}
