use kernite::prelude::*;

fn double(mut value: u64) -> u64 {
    unsafe { std::arch::asm!("add {0}, {0}", inout(reg) value) };
    value
}

#[kernel]
fn twice(out: &[Slot<u64>]) {
    out[0].set(double(out[0].get()));
}

fn main() {}
