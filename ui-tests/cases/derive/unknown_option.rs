use kernite::prelude::*;

#[derive(Clone, Copy, DeviceCopy)]
struct Point(#[device_copy(plain)] f32);

fn main() {}
