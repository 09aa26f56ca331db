use kernite::prelude::*;

#[kernel]
fn check(value: f32) {
    assert!(value > 0.0);
}

fn main() -> kernite::Result<()> {
    check::launch(&Device::cpu(), Grid::cover(1), 1_u32)
}
