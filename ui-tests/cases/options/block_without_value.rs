use kernite::prelude::*;

#[kernel(block)]
fn idle() {}

fn main() {}
