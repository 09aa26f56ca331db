use kernite::prelude::*;

#[kernel]
fn check(values: &[f32]) {
    assert!(values[0] > 0.0);
}

fn main() -> kernite::Result<()> {
    let values = vec![1.0_f32];
    check::launch(&Device::cpu(), Grid::cover(1), &values)
}
