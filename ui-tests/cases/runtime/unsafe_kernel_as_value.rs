use kernite::prelude::*;

#[kernel]
unsafe fn clear(value: *mut f32) {
    unsafe { *value = 0.0 }
}

fn main() {
    clear::kernel();
}
