use kernite::prelude::*;

#[kernel]
fn store(value: impl Fn() -> f32, out: &[Slot<f32>]) {
    out[0].set(value());
}

fn main() -> kernite::Result<()> {
    let device = Device::cpu();
    let function: fn() -> f32 = || 1.0;
    store::launch(&device, Grid::cover(1), function, &mut device.zeroed(1)?)
}
