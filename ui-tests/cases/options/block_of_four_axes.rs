use kernite::prelude::*;

#[kernel(block = (2, 2, 2, 2))]
fn idle() {}

fn main() {}
