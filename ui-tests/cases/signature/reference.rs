use kernite::prelude::*;

#[kernel]
fn fill(value: &f32, out: &[Slot<f32>]) {
    out[0].set(*value);
}

fn main() {}
