use kernite::prelude::*;

#[derive(Clone, Copy, DeviceCopy)]
struct Mesh<'a> {
    points: &'a [f32],
}

fn main() {}
