use kernite::prelude::*;

#[kernel]
struct Filter;

fn main() {}
