use kernite::prelude::*;

#[derive(Clone, Copy, DeviceCopy)]
struct Name(#[device_copy(pod)] &'static str);

fn main() {}
