use kernite::prelude::*;

fn main() {
    let _ = Device::cpu().upload(&["text"]);
}
