use kernite::prelude::*;

#[kernel]
fn fill(out: &[Slot<f32>]) {
    out[0].set(1.0);
}

fn main() -> kernite::Result<()> {
    let device = Device::cpu();
    let out = device.zeroed::<f32>(1)?;
    fill::launch(&device, Grid::cover(1), &out)
}
