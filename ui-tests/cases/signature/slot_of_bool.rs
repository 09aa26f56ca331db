use kernite::prelude::*;

#[kernel]
fn count(flags: &[Slot<bool>], out: &[Slot<usize>]) {
    out[0].set(flags.len());
}

fn main() {}
