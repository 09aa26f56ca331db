use kernite::prelude::*;

#[kernel]
fn first(rows: &[&[f32]], out: &[Slot<f32>]) {
    out[0].set(rows[0][0]);
}

fn main() {}
