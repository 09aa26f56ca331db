use kernite::prelude::*;

#[kernel(exact = true)]
fn idle() {}

fn main() {}
