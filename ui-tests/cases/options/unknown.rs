use kernite::prelude::*;

#[kernel(threads = 64)]
fn idle() {}

fn main() -> kernite::Result<()> {
    idle::launch(&Device::cpu(), Grid::cover(1))
}
