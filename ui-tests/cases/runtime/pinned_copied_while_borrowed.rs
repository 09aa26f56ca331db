use kernite::prelude::*;

fn main() -> kernite::Result<()> {
    let device = Device::cpu();
    let (buffer, mut pinned) = (device.zeroed::<f32>(1)?, device.pinned(1)?);
    let values = pinned.host()?;
    device.default_stream().copy(&buffer, &mut pinned)?;
    println!("{values:?}");
    Ok(())
}
