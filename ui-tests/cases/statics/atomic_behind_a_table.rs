use kernite::prelude::*;

static LIMIT: AtomicU32 = AtomicU32::new(0);
static LIMITS: [Option<&AtomicU32>; 2] = [None, Some(&LIMIT)];

#[kernel]
fn limit(n: usize, out: &[Slot<u32>]) {
    out[0].set(LIMITS[n].map_or(0, |limit| limit.load(Ordering::Relaxed)));
}

fn main() {}
