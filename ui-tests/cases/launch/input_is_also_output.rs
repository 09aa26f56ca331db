use kernite::prelude::*;

#[kernel]
fn copy(from: &[f32], to: Disjoint<f32>) {
    to.into_iter().for_each(|(i, to)| *to = from[i]);
}

fn main() -> kernite::Result<()> {
    let device = Device::cpu();
    let mut values = device.upload(&[1.0])?;
    copy::launch(&device, Grid::cover(1), &values, &mut values)
}
