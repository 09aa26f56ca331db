use kernite::prelude::*;

#[kernel]
fn look_up(table: [f64; 5000], n: usize, out: &[Slot<f64>]) {
    out[0].set(table[n]);
}

fn main() {}
