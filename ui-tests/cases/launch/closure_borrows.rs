use kernite::prelude::*;

#[kernel]
fn check(value: impl Fn() -> f32 + Copy + Send + Sync + 'static) {
    assert!(value() > 0.0);
}

fn main() -> kernite::Result<()> {
    let value = 1.0;
    check::launch(&Device::cpu(), Grid::cover(1), || value)
}
