use kernite::prelude::*;

#[kernel]
fn measure(text: &str, out: &[Slot<usize>]) {
    out[0].set(text.len());
}

fn main() {}
