use kernite::prelude::*;
use kernite::{SharedTile, warpgroup};

#[kernel(block = 256)]
fn wrong() {
    let tile = shared!(SharedTile<i8, 64, 32>);
    warpgroup::each(|group| {
        let sums = warpgroup::Accumulator::zero();
        let product = group.multiply_add(tile, tile.transposed(), sums);
        sums.for_each(|_, _, sum| assert!(sum == 0));
        product.wait();
    });
}

fn main() {
    let _ = wrong::launch(&Device::cpu(), Grid::new(1, 256));
}
