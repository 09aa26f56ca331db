use kernite::prelude::*;

type Output<'a> = &'a mut [f32];

#[kernel]
fn fill(out: Output) {
    out[thread::global_index()] = 1.0;
}

fn main() {}
