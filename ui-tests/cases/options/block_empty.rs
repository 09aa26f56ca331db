use kernite::prelude::*;

#[kernel(block = 0)]
fn idle() {}

fn main() {}
