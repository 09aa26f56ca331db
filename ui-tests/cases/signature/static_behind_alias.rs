use kernite::prelude::*;

type Forever = &'static [f32];

#[kernel]
fn first(values: Forever, out: &[Slot<f32>]) {
    out[0].set(values[0]);
}

fn main() {}
