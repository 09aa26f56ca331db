use kernite::prelude::*;

use std::cell::Cell;

thread_local! {
    static SEED: Cell<u32> = const { Cell::new(1) };
}

#[kernel]
fn draw(out: &[Slot<u32>]) {
    out[0].set(SEED.replace(2));
}

fn main() {}
