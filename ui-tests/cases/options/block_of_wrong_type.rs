use kernite::prelude::*;

const THREADS: u32 = 64;

#[kernel(block = THREADS)]
fn idle() {}

fn main() {}
