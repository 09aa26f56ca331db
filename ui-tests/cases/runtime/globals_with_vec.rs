#[derive(kernite::Globals)]
struct Scene {
    lights: Vec<f32>,
}

fn main() {}
