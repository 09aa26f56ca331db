use kernite::prelude::*;

#[kernel]
fn boxed(out: &[Slot<usize>]) {
    let value = Box::new(out[0].get());
    out[0].set(Box::into_raw(value).addr());
}

fn main() {}
