use kernite::prelude::*;

#[derive(KernelArgs)]
struct Settings {
    scale: f32,
}

fn main() {}
