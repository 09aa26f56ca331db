use kernite::prelude::*;

#[derive(KernelArgs)]
struct Mesh<'a>(&'a [f32]);

fn main() {}
