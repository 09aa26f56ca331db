use kernite::prelude::*;

#[kernel]
fn reverse(out: &[Slot<u32>]) {
    let reversed: u32 = unsafe { kernite::ptx!("brev.b32 $0, $1;", out[0].get()) };
    out[0].set(reversed);
}

fn main() {}
