//! The probing side of a hash join, in a table with open addressing that is three quarters full.

use crate::prelude::*;

const EMPTY: u32 = u32::MAX;

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Entry {
    key: u32,
    value: u32,
}

fn mix(key: u32) -> u32 {
    let key = (key ^ (key >> 16)).wrapping_mul(0x9e37_79b1);
    (key ^ (key >> 15)).wrapping_mul(0x2c1b_3c6d) >> 4
}

/// The table's length is a power of two.
fn find(table: &[Entry], key: u32) -> Option<u32> {
    let mask = table.len() - 1;
    let mut slot = mix(key) as usize & mask;
    loop {
        match table[slot] {
            entry if entry.key == key => return Some(entry.value),
            Entry { key: EMPTY, .. } => return None,
            _ => slot = (slot + 1) & mask,
        }
    }
}

#[kernel(block = 256)]
fn hash_join(table: &[Entry], keys: &[u32], values: Disjoint<u32>) {
    for (i, value) in values {
        *value = find(table, keys[i]).unwrap_or(0);
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let (n, slots) = (trial.size(1 << 24), trial.size(1 << 20));
    // The table has the even keys below the limit.
    let limit = slots as u32 / 2 * 3;
    let mut table = vec![Entry { key: EMPTY, value: 0 }; slots];
    for key in (0..limit).step_by(2) {
        let mut probes = (mix(key) as usize..).map(|slot| slot % slots);
        let free = probes.find(|&slot| table[slot].key == EMPTY).expect("the table has room");
        table[free] = Entry { key, value: key + 7 };
    }
    let (table, keys) = (trial.upload(table)?, trial.random(n, |rng| rng.u32(..limit))?);
    trial.compare(Job {
        shape: Shape::cover(n, 256),
        output: (n, 1),
        ours: &|device, grid, to| hash_join::launch(device, grid, &table.buffer, &keys.buffer, to),
        twin: &[&table, &slots, &keys, &n],
        expected: &|i| if keys[i] % 2 == 0 { keys[i] + 7 } else { 0 },
        agreement: EXACT,
    })
}
