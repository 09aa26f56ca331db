use kernite::prelude::*;

#[kernel]
fn show(value: f32) {
    kernite::println!("{value:f}");
}

fn main() {}
