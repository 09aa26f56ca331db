use kernite::prelude::*;

use std::sync::LazyLock;

static TABLE: LazyLock<[f32; 4]> = LazyLock::new(|| [1.0; 4]);

#[kernel]
fn look_up(n: usize, out: &[Slot<f32>]) {
    out[0].set(TABLE[n]);
}

fn main() {}
