use kernite::prelude::*;

#[kernel]
fn fill(out: Disjoint<'static, f32>) {
    out.into_iter().for_each(|(_, out)| *out = 1.0);
}

fn main() {}
