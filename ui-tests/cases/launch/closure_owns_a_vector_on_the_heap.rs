use kernite::prelude::*;

#[kernel]
fn check(value: impl Fn() -> f32) {
    assert!(value() > 0.0);
}

fn main() -> kernite::Result<()> {
    let values = vec![1.0];
    check::launch(&Device::cpu(), Grid::cover(1), move || values[0])
}
