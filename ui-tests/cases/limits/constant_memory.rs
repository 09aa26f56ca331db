use kernite::prelude::*;

#[constant]
static TABLE: [f64; 9000] = [0.0; 9000];

#[kernel]
fn look_up(n: usize, out: &[Slot<f64>]) {
    out[0].set(TABLE[n]);
}

fn main() {}
