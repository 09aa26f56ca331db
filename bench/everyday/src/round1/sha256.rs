//! SHA-256's compression over messages of whole blocks, with a thread for each message.

use crate::prelude::*;

const PRIMES: [u128; 64] = {
    let (mut primes, mut count, mut candidate) = ([0; 64], 0, 2);
    while count < primes.len() {
        let mut divisor = 2;
        while candidate % divisor != 0 {
            divisor += 1;
        }
        if divisor == candidate {
            primes[count] = candidate;
            count += 1;
        }
        candidate += 1;
    }
    primes
};

/// The first 32 bits after the point, of a root of each prime.
const fn root_bits<const N: usize>(degree: u32) -> [u32; N] {
    let (mut bits, mut i) = ([0; N], 0);
    while i < N {
        let (mut root, mut bit) = (0_u128, 1 << 36);
        while bit > 0 {
            if (root | bit).pow(degree) <= PRIMES[i] << (32 * degree) {
                root |= bit;
            }
            bit >>= 1;
        }
        bits[i] = root as u32;
        i += 1;
    }
    bits
}

const INITIAL: [u32; 8] = root_bits(2);
const ROUND_KEYS: [u32; 64] = root_bits(3);

fn compress(state: &mut [u32; 8], block: &[u32]) {
    let mut w = [0_u32; 64];
    w[..16].copy_from_slice(block);
    for i in 16..64 {
        let s0 = w[i - 15].rotate_right(7) ^ w[i - 15].rotate_right(18) ^ (w[i - 15] >> 3);
        let s1 = w[i - 2].rotate_right(17) ^ w[i - 2].rotate_right(19) ^ (w[i - 2] >> 10);
        w[i] = w[i - 16].wrapping_add(s0).wrapping_add(w[i - 7]).wrapping_add(s1);
    }
    let [mut a, mut b, mut c, mut d, mut e, mut f, mut g, mut h] = *state;
    for (&key, &word) in ROUND_KEYS.iter().zip(&w) {
        let s1 = e.rotate_right(6) ^ e.rotate_right(11) ^ e.rotate_right(25);
        let choice = (e & f) ^ (!e & g);
        let t1 = h.wrapping_add(s1).wrapping_add(choice).wrapping_add(key).wrapping_add(word);
        let s0 = a.rotate_right(2) ^ a.rotate_right(13) ^ a.rotate_right(22);
        let t2 = s0.wrapping_add((a & b) ^ (a & c) ^ (b & c));
        (h, g, f, e, d, c, b, a) = (g, f, e, d.wrapping_add(t1), c, b, a, t1.wrapping_add(t2));
    }
    for (word, new) in state.iter_mut().zip([a, b, c, d, e, f, g, h]) {
        *word = word.wrapping_add(new);
    }
}

fn hash(message: &[u32]) -> [u32; 8] {
    let mut state = INITIAL;
    for block in message.chunks_exact(16) {
        compress(&mut state, block);
    }
    state
}

#[kernel(block = 128)]
fn sha256(messages: &[u32], words: usize, digests: Disjoint<[u32; 8]>) {
    for (i, digest) in digests {
        *digest = hash(&messages[i * words..][..words]);
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let (n, words) = (trial.size(1 << 20), 48);
    let messages = trial.random(n * words, |rng| rng.u32(..))?;
    trial.compare(Job {
        shape: Shape::cover(n, 128),
        output: (n, [0; 8]),
        ours: &|device, grid, to| sha256::launch(device, grid, &messages.buffer, words, to),
        twin: &[&messages, &words, &n],
        expected: &|i| hash(&messages[i * words..][..words]),
        agreement: EXACT,
    })
}
