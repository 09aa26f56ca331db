//! Lists the machine's devices, tests each, and shows what a kernel needs of it.

use kernite::prelude::*;

#[kernel]
fn negate(values: Disjoint<f32>) {
    for (_, value) in values {
        *value = -*value;
    }
}

fn main() -> kernite::Result<()> {
    for kernel in kernite::kernels() {
        println!("{kernel:?}");
    }
    for info in Device::list()? {
        println!("\n{info} ({}, {} MiB)", info.target(), info.total_bytes() >> 20);
        let device = Device::open(&info.id())?;
        device.self_test()?;
        println!("  passed its self-test");
        println!("  {:?}", negate::kernel().resources(&device)?);
        println!("  {:?}", negate::kernel().occupancy(&device, |_| 0)?);
    }
    Ok(())
}
