use kernite::prelude::*;

#[kernel]
unsafe fn fill(out: *mut f32) {
    unsafe { out.write(1.0) }
}

fn main() -> kernite::Result<()> {
    let device = Device::cpu();
    let out = device.zeroed::<f32>(1)?;
    fill::launch(&device, Grid::cover(1), out.as_ptr())
}
