use kernite::prelude::*;

static mut SCALE: f32 = 1.0;

#[kernel]
fn scale(out: &[Slot<f32>]) {
    out[0].set(unsafe { SCALE });
}

fn main() {}
