//! Corrects words of a Reed-Solomon code over GF(256), by the methods of Berlekamp and Massey, Chien
//! and Forney. A thread has a word.

use std::array::from_fn;

use crate::prelude::*;

const LENGTH: usize = 64;
const MOST_ERRORS: usize = 8;
const PARITY: usize = 2 * MOST_ERRORS;

/// A polynomial's coefficients, from the constant up.
type Codeword = [u8; LENGTH];
type Locator = [u8; MOST_ERRORS + 1];

/// The powers go round twice, so that a sum of logarithms needs no remainder.
struct Field {
    powers: [u8; 512],
    logarithms: [u8; 256],
}

static FIELD: Field = {
    let (mut field, mut power, mut k) = (Field { powers: [0; 512], logarithms: [0; 256] }, 1, 0);
    while k < 512 {
        field.powers[k] = power;
        field.logarithms[power as usize] = (k % 255) as u8;
        power = (power << 1) ^ if power >= 0x80 { 0x1d } else { 0 };
        k += 1;
    }
    field
};

fn log(a: u8) -> usize {
    FIELD.logarithms[usize::from(a)].into()
}

/// `a` times a power of the primitive element.
fn turned(a: u8, exponent: usize) -> u8 {
    if a == 0 { 0 } else { FIELD.powers[log(a) + exponent] }
}

fn times(a: u8, b: u8) -> u8 {
    if b == 0 { 0 } else { turned(a, log(b)) }
}

/// The value at a power of the primitive element.
fn evaluate(polynomial: &[u8], exponent: usize) -> u8 {
    polynomial.iter().rev().fold(0, |sum, it| turned(sum, exponent) ^ it)
}

/// One coefficient of the product of two polynomials.
fn convolve(short: &[u8], long: &[u8], degree: usize) -> u8 {
    short.iter().zip(long[..=degree].iter().rev()).fold(0, |sum, (&a, &b)| sum ^ times(a, b))
}

fn find_locator(syndromes: &[u8; PARITY]) -> Locator {
    let mut locator: Locator = from_fn(|k| u8::from(k == 0));
    let (mut earlier, mut errors) = (locator, 0);
    for step in 0..PARITY {
        earlier = from_fn(|k| if k == 0 { 0 } else { earlier[k - 1] });
        let discrepancy = convolve(&locator, syndromes, step);
        if discrepancy == 0 {
            continue;
        }
        let next = from_fn(|k| locator[k] ^ turned(earlier[k], log(discrepancy)));
        if 2 * errors <= step {
            earlier = locator.map(|it| turned(it, 255 - log(discrepancy)));
            errors = step + 1 - errors;
        }
        locator = next;
    }
    locator
}

#[kernel(block = 128)]
fn reed_solomon(received: &[Codeword], corrected: Disjoint<Codeword>) {
    for (i, word) in corrected {
        *word = received[i];
        let mut syndromes = [0; PARITY];
        for &symbol in received[i].iter().rev() {
            for (exponent, syndrome) in syndromes.iter_mut().enumerate() {
                *syndrome = turned(*syndrome, exponent) ^ symbol;
            }
        }
        if syndromes == [0; PARITY] {
            continue;
        }
        let locator = find_locator(&syndromes);
        let evaluator: [u8; MOST_ERRORS] = from_fn(|k| convolve(&locator, &syndromes, k));
        let odd_terms: [u8; MOST_ERRORS] = from_fn(|k| if k % 2 == 1 { locator[k] } else { 0 });
        for (place, symbol) in word.iter_mut().enumerate() {
            let inverse = 255 - place;
            if evaluate(&locator, inverse) == 0 {
                let divisor = evaluate(&odd_terms, inverse);
                *symbol ^= turned(evaluate(&evaluator, inverse), 255 - log(divisor));
            }
        }
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let n = trial.size(1 << 18);
    let mut generator: [u8; PARITY + 1] = from_fn(|k| u8::from(k == 0));
    for root in 0..PARITY {
        generator =
            from_fn(|k| turned(generator[k], root) ^ if k == 0 { 0 } else { generator[k - 1] });
    }
    let sent: Vec<Codeword> = trial.draw(n, |rng, _| {
        let message: Codeword = from_fn(|k| if k < LENGTH - PARITY { rng.u8(..) } else { 0 });
        from_fn(|k| convolve(&generator, &message, k))
    });
    let received = trial.upload(trial.draw(n, |rng, i| {
        let mut word = sent[i];
        for _ in 0..rng.usize(..=MOST_ERRORS) {
            word[rng.usize(..LENGTH)] ^= rng.u8(1..);
        }
        word
    }))?;
    trial.compare(Job {
        shape: Shape::cover(n, 128),
        output: (n, [0; LENGTH]),
        ours: &|device, grid, to| reed_solomon::launch(device, grid, &received.buffer, to),
        twin: &[&received, &n],
        expected: &|i| sent[i],
        agreement: EXACT,
    })
}
