use kernite::prelude::*;

#[kernel]
fn check(values: &[f32]) {
    assert!(values[0] > 0.0);
}

fn main() -> kernite::Result<()> {
    let device = Device::cpu();
    let values = device.upload(&[1.0_f64])?;
    check::launch(&device, Grid::cover(1), &values)
}
