use kernite::prelude::*;

#[kernel(block = (Q, Q))]
fn idle<const Q: usize>() {}

fn main() -> kernite::Result<()> {
    idle::<33>::launch(&Device::cpu(), Grid::cover(1))
}
