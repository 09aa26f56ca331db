use kernite::prelude::*;

#[kernel]
fn sum(values: &[f32]) -> f32 {
    values.iter().sum()
}

fn main() -> kernite::Result<()> {
    let device = Device::cpu();
    sum::launch(&device, Grid::cover(1), &device.upload(&[1.0])?)
}
