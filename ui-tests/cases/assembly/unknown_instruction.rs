use kernite::prelude::*;
use kernite::target::{self, Target};

#[kernel]
fn reverse(out: &[Slot<u32>]) {
    if let Target::Amd(_) = target::current() {
        out[0].set(unsafe { kernite::amdgpu!("v_backwards $0, $1", out[0].get()) });
    }
}

fn main() {}
