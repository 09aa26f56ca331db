use kernite::prelude::*;

#[kernel]
fn fill(out: *mut f32) {
    assert!(!out.is_null());
}

fn main() {}
