use kernite::prelude::*;

#[kernel]
fn stop(code: i32) {
    std::process::exit(code);
}

fn main() {}
