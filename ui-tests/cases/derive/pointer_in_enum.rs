use kernite::prelude::*;

#[derive(Clone, Copy, DeviceCopy)]
enum Action {
    Scale(f32),
    Call(fn(f32) -> f32),
}

fn main() {}
