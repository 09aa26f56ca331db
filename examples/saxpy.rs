//! The first program: `y = a·x + y` on the best device.

use kernite::prelude::*;

#[kernel]
fn saxpy(a: f32, x: &[f32], y: Disjoint<f32>) {
    for (i, y) in y {
        *y += a * x[i];
    }
}

fn main() -> kernite::Result<()> {
    let device = Device::best()?;
    let x = device.upload(&[1.0, 2.0, 3.0])?;
    let mut y = device.upload(&[10.0, 20.0, 30.0])?;
    saxpy::launch(&device, Grid::cover(3), 2.0, &x, &mut y)?;
    println!("{:?}", y.to_vec()?);
    Ok(())
}
