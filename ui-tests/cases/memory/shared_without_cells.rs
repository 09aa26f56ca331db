use kernite::prelude::*;

#[kernel]
fn stage(out: &[Slot<f32>]) {
    out[0].set(shared!([f32; 64])[0]);
}

fn main() {}
