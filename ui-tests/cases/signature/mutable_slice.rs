use kernite::prelude::*;

#[kernel]
fn fill(out: &mut [f32]) {
    out[thread::global_index()] = 1.0;
}

fn main() -> kernite::Result<()> {
    let device = Device::cpu();
    fill::launch(&device, Grid::cover(1), &mut device.zeroed::<f32>(1)?)
}
