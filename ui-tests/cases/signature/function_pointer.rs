use kernite::prelude::*;

#[kernel]
fn apply(function: fn(f32) -> f32, out: &[Slot<f32>]) {
    out[0].set(function(1.0));
}

fn main() {}
