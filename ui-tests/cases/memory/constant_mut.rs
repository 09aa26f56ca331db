use kernite::prelude::*;

#[constant]
static mut SCALE: f32 = 1.0;

fn main() {}
