use kernite::prelude::*;

#[derive(KernelArgs)]
struct Mesh<'a> {
    points: &'a [f32],
    weights: Vec<f32>,
}

fn main() {}
