use kernite::prelude::*;

static CALLS: AtomicU32 = AtomicU32::new(0);

fn count() -> u32 {
    CALLS.fetch_add(1, Ordering::Relaxed)
}

#[kernel]
fn number(out: &[Slot<u32>]) {
    out[0].set(count());
}

fn main() {}
