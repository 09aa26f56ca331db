use kernite::prelude::*;

#[kernel]
fn look_up(table: [f64; 600], n: usize, out: &[Slot<f64>]) {
    out[0].set(table[n]);
}

fn main() {}
