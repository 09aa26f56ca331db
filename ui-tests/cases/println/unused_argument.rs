use kernite::prelude::*;

#[kernel]
fn show(value: u32) {
    kernite::println!("done", value);
}

fn main() {}
