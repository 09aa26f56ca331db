use kernite::prelude::*;

#[derive(Debug)]
struct Point;

#[kernel]
fn show() {
    kernite::println!("{:?}", Point);
}

fn main() {}
