struct Scene {
    size: Box<(u32, u32)>,
}

fn main() {
    kernite::field!(Scene, size.0);
}
