use kernite::prelude::*;

#[derive(DeviceCopy)]
struct Point(f32);

fn main() {}
