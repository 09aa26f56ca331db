use kernite::prelude::*;

#[kernel]
fn cycles(out: &[Slot<u64>]) {
    out[0].set(unsafe { std::arch::x86_64::_rdtsc() });
}

fn main() {}
