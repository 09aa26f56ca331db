use kernite::prelude::*;

#[kernel]
fn stage(n: usize, out: &[Slot<f64>]) {
    let tile = shared!([Slot<f64>; 40_000]);
    tile[n].set(1.0);
    out[0].set(tile[n / 2].get());
}

fn main() {}
