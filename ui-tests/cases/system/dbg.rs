use kernite::prelude::*;

#[kernel]
fn double(out: &[Slot<u32>]) {
    out[0].set(dbg!(out[0].get()) * 2);
}

fn main() {}
