use kernite::prelude::*;

#[kernel(block = 64, block = 32)]
fn idle() {}

fn main() {}
