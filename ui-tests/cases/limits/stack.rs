use kernite::prelude::*;

#[kernel]
fn scratch(n: usize, out: &[Slot<f64>]) {
    let mut values = [0.0; 100_000];
    values[n] = 1.0;
    out[0].set(values[n / 2]);
}

fn main() {}
