use kernite::prelude::*;

#[kernel]
fn first(values: &'static [f32], out: &[Slot<f32>]) {
    out[0].set(values[0]);
}

fn main() {}
