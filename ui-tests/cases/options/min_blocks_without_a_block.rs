use kernite::prelude::*;

#[kernel(min_blocks = 4)]
fn fill(out: &[Slot<u32>]) {
    out[0].set(1);
}

fn main() {}
