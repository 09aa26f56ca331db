use kernite::prelude::*;

#[kernel]
fn time(out: &[Slot<u32>]) {
    let start = std::time::Instant::now();
    out[0].set(start.elapsed().subsec_nanos());
}

fn main() {}
