//! Seeded inputs.

use fastrand::Rng;
use kernite_tests::samples::{integers, pairs};

/// `count` values for each round that `KERNITE_METHOD_ROUNDS` asks for.
pub fn random<T>(count: usize, mut make: impl FnMut(&mut Rng) -> T) -> Vec<T> {
    let rounds = std::env::var("KERNITE_METHOD_ROUNDS").map_or(1, |text| text.parse().unwrap());
    let mut rng = Rng::with_seed(1);
    (0..count * rounds).map(|_| make(&mut rng)).collect()
}

/// A number of at most `bits` bits and either sign, with each length equally likely.
pub fn integer(rng: &mut Rng, bits: u32) -> u128 {
    let near = |n: u128, rng: &mut Rng| n.wrapping_add_signed(rng.i128(-1..=1));
    let magnitude = match rng.u8(..4) {
        0 => near(1 << rng.u32(..bits), rng),
        1 => near(10_u128.pow(rng.u32(..=bits * 3 / 10)), rng),
        _ => rng.u128(..) >> (128 - rng.u32(1..=bits)),
    };
    if rng.u8(..4) == 0 { magnitude.wrapping_neg() } else { magnitude }
}

/// Two operands of `bits` bits, and an amount to shift by or an exponent.
pub fn operands(bits: u32) -> Vec<(u128, u128, u32)> {
    let amounts = [0, 1, 2, 3, 7, 8, 31, 32, 33, 64, bits - 1, bits, bits + 1, 256, 1 << 16, !0];
    let edges = pairs(integers(bits)).into_iter().zip(amounts.into_iter().cycle());
    let others = random(128, |rng| (integer(rng, bits), integer(rng, bits), rng.u32(..bits + 2)));
    edges.map(|((a, b), n)| (a, b, n)).chain(others).collect()
}
