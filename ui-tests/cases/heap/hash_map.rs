use kernite::prelude::*;

use std::collections::HashMap;

#[kernel]
fn distinct(values: &[u32], out: &[Slot<usize>]) {
    let mut counts = HashMap::new();
    for value in values {
        *counts.entry(value).or_insert(0) += 1;
    }
    out[0].set(counts.len());
}

fn main() {}
