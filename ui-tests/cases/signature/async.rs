use kernite::prelude::*;

#[kernel]
async fn fill(out: Disjoint<'_, u32>) {
    out.into_iter().for_each(|(_, out)| *out = 1);
}

fn main() -> kernite::Result<()> {
    let device = Device::cpu();
    fill::launch(&device, Grid::cover(1), &mut device.zeroed::<u32>(1)?)
}
