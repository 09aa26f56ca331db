use kernite::prelude::*;

#[kernel]
fn store(value: impl Fn() -> f32, out: &[Slot<f32>]) {
    out[0].set(value());
}

fn main() -> kernite::Result<()> {
    let device = Device::cpu();
    let weights: &'static [f32] = vec![1.0].leak();
    store::launch(&device, Grid::cover(1), move || weights[0], &mut device.zeroed(1)?)
}
