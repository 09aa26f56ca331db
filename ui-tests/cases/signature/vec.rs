use kernite::prelude::*;

#[kernel]
fn first(values: Vec<f32>, out: &[Slot<f32>]) {
    out[0].set(values[0]);
}

fn main() -> kernite::Result<()> {
    let device = Device::cpu();
    first::launch(&device, Grid::cover(1), vec![1.0], &mut device.zeroed::<f32>(1)?)
}
