use kernite::prelude::*;

#[kernel(block = (64, 32))]
fn idle() {}

fn main() -> kernite::Result<()> {
    idle::launch(&Device::cpu(), Grid::cover(1))
}
