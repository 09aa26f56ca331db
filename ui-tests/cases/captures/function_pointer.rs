use kernite::prelude::*;

#[kernel]
fn store(value: impl Fn() -> f32, out: &[Slot<f32>]) {
    out[0].set(value());
}

fn main() -> kernite::Result<()> {
    let device = Device::cpu();
    let function: fn(f32) -> f32 = f32::sqrt;
    store::launch(&device, Grid::cover(1), move || function(2.0), &mut device.zeroed(1)?)
}
