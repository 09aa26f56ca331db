use kernite::prelude::*;

fn main() -> kernite::Result<()> {
    let device = Device::cpu();
    device.default_stream().lend(|loan| {
        let buffer = device.zeroed::<f32>(1)?;
        loan.read(&buffer).map(drop)
    })
}
