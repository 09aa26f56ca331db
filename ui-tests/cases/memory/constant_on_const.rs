use kernite::prelude::*;

#[constant]
const SCALE: f32 = 1.0;

fn main() {}
