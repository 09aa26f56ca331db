use kernite::prelude::*;

#[kernel]
fn median(values: &[u32], out: &[Slot<u32>]) {
    let mut odd: Vec<u32> = values.iter().copied().filter(|n| n % 2 == 1).collect();
    odd.sort_unstable();
    out[0].set(odd[odd.len() / 2]);
}

fn main() {}
