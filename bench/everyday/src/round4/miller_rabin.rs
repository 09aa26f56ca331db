//! Tests 32-bit numbers for primality, by trial division and then by Miller and Rabin's test.

use crate::prelude::*;

const SMALL_PRIMES: [u32; 6] = [2, 3, 5, 7, 11, 13];
/// No composite of 32 bits passes for all three.
const WITNESSES: [u32; 3] = [2, 7, 61];

#[derive(Clone, Copy)]
struct Modulus(u32);

impl Modulus {
    fn multiply(self, a: u32, b: u32) -> u32 {
        (u64::from(a) * u64::from(b) % u64::from(self.0)) as u32
    }

    fn power(self, mut base: u32, mut exponent: u32) -> u32 {
        let mut result = 1;
        while exponent > 0 {
            if exponent % 2 == 1 {
                result = self.multiply(result, base);
            }
            base = self.multiply(base, base);
            exponent /= 2;
        }
        result
    }
}

/// `n` is greater than the witnesses.
fn is_prime(n: u32) -> bool {
    if SMALL_PRIMES.iter().any(|&prime| n.is_multiple_of(prime)) {
        return false;
    }
    let (modulus, twos) = (Modulus(n), (n - 1).trailing_zeros());
    WITNESSES.iter().all(|&witness| {
        let mut x = modulus.power(witness, (n - 1) >> twos);
        x == 1
            || x == n - 1
            || (1..twos).any(|_| {
                x = modulus.multiply(x, x);
                x == n - 1
            })
    })
}

#[kernel(block = 256)]
fn miller_rabin(numbers: &[u32], verdicts: Disjoint<u8>) {
    for (i, verdict) in verdicts {
        *verdict = is_prime(numbers[i]).into();
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let n = trial.size(1 << 20);
    let numbers = trial.random(n, |rng| rng.u32(100..) | 1)?;
    trial.compare(Job {
        shape: Shape::cover(n, 256),
        output: (n, 2),
        ours: &|device, grid, to| miller_rabin::launch(device, grid, &numbers.buffer, to),
        twin: &[&numbers, &n],
        expected: &|i| (2..=numbers[i].isqrt()).all(|it| !numbers[i].is_multiple_of(it)).into(),
        agreement: EXACT,
    })
}
