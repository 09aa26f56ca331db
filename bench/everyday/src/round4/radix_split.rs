//! A pass of a radix sort within each block: a stable split by four bits, with a scan for each bit.

use crate::prelude::*;

const THREADS: usize = 256;
const ITEMS: usize = 4;
const TILE: usize = THREADS * ITEMS;
const BITS: u32 = 4;

/// The keys fill whole tiles.
#[kernel(block = THREADS)]
fn radix_split(keys: &[[u32; ITEMS]], shift: u32, split: &[Slot<[u32; ITEMS]>]) {
    let (staged, all_zeros) = (shared!([Slot<u32>; TILE]), shared!(Slot<u32>));
    let (first, mut own) = (thread::rank() * ITEMS, keys[thread::global_index()]);
    for bit in shift..shift + BITS {
        let is_zero = |key: u32| key >> bit & 1 == 0;
        let zeros = own.iter().filter(|&&key| is_zero(key)).count() as u32;
        let earlier = block::exclusive_scan(zeros, 0, |a, b| a + b);
        if thread::rank() == THREADS - 1 {
            all_zeros.set(earlier + zeros);
        }
        block::sync();
        let mut next_zero = earlier as usize;
        let mut next_one = all_zeros.get() as usize + first - next_zero;
        for key in own {
            let place = if is_zero(key) { &mut next_zero } else { &mut next_one };
            staged[*place].set(key);
            *place += 1;
        }
        block::sync();
        own = std::array::from_fn(|item| staged[first + item].get());
    }
    split[thread::global_index()].set(own);
}

pub fn run(trial: &Trial) -> Outcome {
    let (threads, shift) = (trial.size(1 << 23), 12);
    let keys = trial.random(threads, |rng| [(); ITEMS].map(|()| rng.u32(..)))?;
    trial.compare(Job {
        shape: Shape::cover(threads, THREADS),
        output: (threads, [0; ITEMS]),
        ours: &|device, grid, split| radix_split::launch(device, grid, &keys.buffer, shift, split),
        twin: &[&keys, &shift],
        expected: &|i| {
            let mut tile = keys[i - i % THREADS..][..THREADS].to_vec();
            tile.as_flattened_mut().sort_by_key(|key| (key >> shift) % (1 << BITS));
            tile[i % THREADS]
        },
        agreement: EXACT,
    })
}
