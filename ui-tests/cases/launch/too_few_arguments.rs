use kernite::prelude::*;

#[kernel]
fn check(low: f32, high: f32) {
    assert!(low < high);
}

fn main() -> kernite::Result<()> {
    check::launch(&Device::cpu(), Grid::cover(1), 1.0)
}
