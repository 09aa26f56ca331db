use kernite::prelude::*;

#[kernel]
fn show(value: u32) {
    kernite::println!("{} and {}", value);
}

fn main() {}
