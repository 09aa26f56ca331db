use kernite::prelude::*;

#[kernel]
fn show() {
    kernite::println!("{value}");
}

fn main() {}
