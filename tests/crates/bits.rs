//! `rand_pcg`, and `sha2`, which asks the host's CPU what it can do.

use kernite_tests::conforms;
use kernite_tests::samples::words;
use rand_core::{Rng, SeedableRng};
use rand_pcg::{Pcg32, Pcg64};
use sha2::{Digest, Sha256, Sha512};

#[test]
fn pcg_from_a_seed() {
    conforms(words().take(50), |seed| {
        let (mut small, mut large) = (Pcg32::seed_from_u64(seed), Pcg64::seed_from_u64(seed));
        large.advance(u128::from(small.next_u32()));
        let mut bytes = [0; 13];
        small.fill_bytes(&mut bytes);
        (small.next_u64(), large.next_u64(), bytes)
    });
}

/// Lengths on both sides of where a message needs another block.
const LENGTHS: [usize; 9] = [0, 3, 55, 56, 64, 111, 112, 128, 200];

fn message(len: usize) -> [u8; 200] {
    std::array::from_fn(|i| (i * len + 1) as u8)
}

#[test]
fn sha256() {
    conforms(LENGTHS, |len| <[u8; 32]>::from(Sha256::digest(&message(len)[..len])));
}

#[test]
fn sha512_in_two_parts() {
    conforms(LENGTHS, |len| {
        let message = message(len);
        let (head, tail) = message[..len].split_at(len / 3);
        <[u8; 64]>::from(Sha512::new().chain_update(head).chain_update(tail).finalize())
    });
}
