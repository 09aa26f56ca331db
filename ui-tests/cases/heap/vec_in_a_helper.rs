use kernite::prelude::*;

fn weights(radius: usize) -> Vec<f32> {
    let mut weights = Vec::with_capacity(radius);
    weights.resize(radius, 1.0);
    weights
}

#[kernel]
fn blur(radius: usize, out: &[Slot<f32>]) {
    let w = weights(radius);
    out[0].set(w.iter().sum());
}

fn main() {}
