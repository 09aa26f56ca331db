use kernite::prelude::*;

#[kernel]
fn repeat<const N: usize>(count: usize, out: &[Slot<u8>]) {
    out[0].set([1; N].repeat(count)[count]);
}

fn main() -> kernite::Result<()> {
    let device = Device::cpu();
    let mut out = device.zeroed(1)?;
    repeat::<2>::launch(&device, Grid::cover(1), 3, &mut out)?;
    repeat::<3>::launch(&device, Grid::cover(1), 3, &mut out)
}
