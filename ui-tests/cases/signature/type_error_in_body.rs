use kernite::prelude::*;

#[kernel]
fn fill(out: &[Slot<f32>]) {
    out[0].set(true);
}

fn main() {}
