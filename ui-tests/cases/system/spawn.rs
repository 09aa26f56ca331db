use kernite::prelude::*;

#[kernel]
fn fork() {
    std::thread::spawn(|| {});
}

fn main() {}
