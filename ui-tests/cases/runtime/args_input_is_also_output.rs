use kernite::prelude::*;

fn main() -> kernite::Result<()> {
    let mut values = Device::cpu().zeroed::<f32>(1)?;
    let _arguments = kernite::args![&values, &mut values];
    Ok(())
}
