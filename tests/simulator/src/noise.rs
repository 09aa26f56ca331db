//! What memory holds before it is written.

use fastrand::Rng;

const POOL_BYTES: usize = 1 << 16;

/// Copies from a pool of random bytes, which is faster than making new ones.
pub struct Noise {
    pub random: Rng,
    pool: Vec<u8>,
}

impl Noise {
    pub fn new(seed: u64) -> Self {
        let (mut random, mut pool) = (Rng::with_seed(seed), vec![0; 2 * POOL_BYTES]);
        random.fill(&mut pool);
        Self { random, pool }
    }

    pub fn fill(&mut self, bytes: &mut [u8]) {
        for part in bytes.chunks_mut(POOL_BYTES) {
            let start = usize::from(self.random.u16(..));
            part.copy_from_slice(&self.pool[start..][..part.len()]);
        }
    }
}
