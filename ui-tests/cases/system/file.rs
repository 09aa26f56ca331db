use kernite::prelude::*;

fn size_of_file() -> u64 {
    std::fs::metadata("weights.bin").map_or(0, |file| file.len())
}

#[kernel]
fn measure(out: &[Slot<u64>]) {
    out[0].set(size_of_file());
}

fn main() {}
