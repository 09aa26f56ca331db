use kernite::prelude::*;

#[kernel]
fn greet() {
    println!("hello from {}", thread::global_index());
}

fn main() {}
