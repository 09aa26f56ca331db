use kernite::prelude::*;

#[kernel(exact, fast_math)]
fn idle() {}

fn main() {}
