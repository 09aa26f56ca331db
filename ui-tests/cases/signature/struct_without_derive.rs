use kernite::prelude::*;

#[derive(Clone, Copy)]
struct Point(f32);

#[kernel]
fn store(point: Point, out: &[Slot<f32>]) {
    out[0].set(point.0);
}

fn main() -> kernite::Result<()> {
    let device = Device::cpu();
    store::launch(&device, Grid::cover(1), Point(1.0), &mut device.zeroed::<f32>(1)?)
}
