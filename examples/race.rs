//! The checker finds a missing barrier, which a GPU might hide for years.

use kernite::prelude::*;

#[kernel(block = 64)]
fn reverse(values: &[Slot<u32>], synchronise: bool) {
    let staged = shared!([Slot<u32>; 64]);
    let i = thread::index().x;
    staged[i].set(values[i].get());
    if synchronise {
        block::sync();
    }
    values[i].set(staged[63 - i].get());
}

fn main() -> kernite::Result<()> {
    let (device, input) = (Device::checker(), Vec::from_iter(0..64));
    let mut values = device.upload(&input)?;
    if let Err(error) = reverse::launch(&device, Grid::cover(64), &mut values, false) {
        println!("without the barrier: {error}");
    }

    values.write(&input)?;
    reverse::launch(&device, Grid::cover(64), &mut values, true)?;
    println!("with it: {:?}", &values.to_vec()?[..4]);
    Ok(())
}
