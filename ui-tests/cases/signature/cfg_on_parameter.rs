use kernite::prelude::*;

#[kernel]
fn fill(#[cfg(any())] value: f32, out: &[Slot<f32>]) {
    out[0].set(1.0);
}

fn main() {}
