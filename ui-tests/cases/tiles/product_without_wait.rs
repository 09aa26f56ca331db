use kernite::prelude::*;
use kernite::{SharedTile, warpgroup};

#[kernel(block = 256)]
fn wrong() {
    let tile = shared!(SharedTile<i8, 64, 32>);
    warpgroup::each(|group| group.multiply(tile, tile.transposed()).store(shared!(SharedTile<i32, 64, 64>)));
}

fn main() {
    let _ = wrong::launch(&Device::cpu(), Grid::new(1, 256));
}
