use kernite::prelude::*;
use kernite::pipeline::Stage;

#[kernel(block = 256)]
fn wrong() {
    let stages = shared!([Stage<i8, 64, 32>; 2]);
    stages[0][(0, 0)].get();
}

fn main() {
    let _ = wrong::launch(&Device::cpu(), Grid::new(1, 256));
}
