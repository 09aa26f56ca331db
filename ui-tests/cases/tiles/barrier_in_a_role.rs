use kernite::prelude::*;
use kernite::pipeline::{self, Pipeline, Stage};

#[kernel(block = 256)]
fn wrong() {
    let stages = shared!([Stage<i8, 64, 32>; 2]);
    pipeline::run(Pipeline::new(stages), |_, _| (), |_, _| block::sync());
}

fn main() {
    let _ = wrong::launch(&Device::cpu(), Grid::new(1, 256));
}
