use kernite::prelude::*;

use std::sync::Mutex;

#[kernel]
fn locked(out: &[Slot<u32>]) {
    let value = Mutex::new(out[0].get());
    out[0].set(*std::hint::black_box(&value).lock().unwrap());
}

fn main() {}
