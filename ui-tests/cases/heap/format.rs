use kernite::prelude::*;

#[kernel]
fn digits(value: u32, out: &[Slot<usize>]) {
    out[0].set(format!("{value}").len());
}

fn main() {}
