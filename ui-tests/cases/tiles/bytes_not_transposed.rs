use kernite::prelude::*;
use kernite::{SharedTile, warpgroup};

#[kernel(block = 256)]
fn wrong() {
    let tile = shared!(SharedTile<i8, 64, 32>);
    let right = shared!(SharedTile<i8, 32, 32>);
    warpgroup::each(|group| _ = group.multiply(tile, right).wait());
}

fn main() {
    let _ = wrong::launch(&Device::cpu(), Grid::new(1, 256));
}
