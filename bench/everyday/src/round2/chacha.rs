//! ChaCha20 in counter mode, with a thread for each block of 64 bytes.

use crate::prelude::*;

type Block = [u32; 16];

fn quarter_round(state: &mut Block, [a, b, c, d]: [usize; 4]) {
    for (first, second) in [(16, 12), (8, 7)] {
        state[a] = state[a].wrapping_add(state[b]);
        state[d] = (state[d] ^ state[a]).rotate_left(first);
        state[c] = state[c].wrapping_add(state[d]);
        state[b] = (state[b] ^ state[c]).rotate_left(second);
    }
}

fn encrypt(key: &[u32], nonce: u32, counter: usize, plain: &Block) -> Block {
    let mut initial = [0; 16];
    for (word, bytes) in initial.iter_mut().zip(b"expand 32-byte k".as_chunks().0) {
        *word = u32::from_le_bytes(*bytes);
    }
    initial[4..12].copy_from_slice(key);
    (initial[12], initial[15]) = (counter as u32, nonce);
    let mut state = initial;
    for _ in 0..10 {
        for column in 0..4 {
            quarter_round(&mut state, [column, column + 4, column + 8, column + 12]);
        }
        for diagonal in [[0, 5, 10, 15], [1, 6, 11, 12], [2, 7, 8, 13], [3, 4, 9, 14]] {
            quarter_round(&mut state, diagonal);
        }
    }
    std::array::from_fn(|i| plain[i] ^ state[i].wrapping_add(initial[i]))
}

#[kernel(block = 256)]
fn chacha(key: &[u32], nonce: u32, plain: &[Block], cipher: Disjoint<Block>) {
    for (counter, block) in cipher {
        *block = encrypt(key, nonce, counter, &plain[counter]);
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let (n, nonce) = (trial.size(1 << 21), 77);
    let key = trial.random(8, |rng| rng.u32(..))?;
    let plain = trial.random(n, |rng| [(); 16].map(|()| rng.u32(..)))?;
    trial.compare(Job {
        shape: Shape::cover(n, 256),
        output: (n, [0; 16]),
        ours: &|device, grid, cipher| {
            chacha::launch(device, grid, &key.buffer, nonce, &plain.buffer, cipher)
        },
        twin: &[&key, &nonce, &plain, &n],
        expected: &|i| encrypt(&key, nonce, i, &plain[i]),
        agreement: EXACT,
    })
}
