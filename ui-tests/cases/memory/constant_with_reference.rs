use kernite::prelude::*;

#[constant]
static NAME: &str = "text";

fn main() {}
