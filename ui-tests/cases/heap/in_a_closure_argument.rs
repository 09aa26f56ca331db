use kernite::prelude::*;

#[kernel]
fn tabulate(function: impl Fn(usize) -> usize, out: Disjoint<usize>) {
    for (i, out) in out {
        *out = function(i);
    }
}

fn main() -> kernite::Result<()> {
    let device = Device::cpu();
    tabulate::launch(&device, Grid::cover(1), |i| i.to_string().len(), &mut device.zeroed(1)?)
}
