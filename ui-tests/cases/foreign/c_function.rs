use kernite::prelude::*;

unsafe extern "C" {
    safe fn rand() -> i32;
}

#[kernel]
fn draw(out: &[Slot<i32>]) {
    out[0].set(rand());
}

fn main() {}
