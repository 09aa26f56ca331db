use kernite::prelude::*;

unsafe extern "C" {
    safe static timezone: i64;
}

#[kernel]
fn offset(out: &[Slot<i64>]) {
    out[0].set(timezone);
}

fn main() {}
