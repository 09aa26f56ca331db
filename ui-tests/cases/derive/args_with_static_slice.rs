use kernite::prelude::*;

#[derive(KernelArgs)]
struct Mesh<'a> {
    points: &'a [f32],
    weights: &'static [f32],
}

fn main() {}
