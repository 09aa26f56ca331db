use kernite::prelude::*;

#[kernel]
fn show(value: f32) {
    kernite::println!("{:p}", &value);
}

fn main() {}
