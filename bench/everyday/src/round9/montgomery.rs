//! A polynomial's values in a prime field of 254 bits, whose numbers are in Montgomery's form.

use std::ops::{Add, Mul};

use crate::prelude::*;

/// The least significant comes first.
type Limbs = [u64; 4];

/// The order of the BN254 curve. Its two spare bits keep sums within four limbs.
const MODULUS: Limbs =
    [0x43e1_f593_f000_0001, 0x2833_e848_79b9_7091, 0xb850_45b6_8181_585d, 0x3064_4e72_e131_a029];
const NEGATED_INVERSE: u64 = 0xc2e1_f593_efff_ffff;
const _: () = assert!(MODULUS[0].wrapping_mul(NEGATED_INVERSE) == u64::MAX);

#[derive(Clone, Copy, Default)]
struct Element(Limbs);

/// The low and high halves of `a * b + c + carry`.
fn multiply_add(a: u64, b: u64, c: u64, carry: u64) -> (u64, u64) {
    let wide = u128::from(a) * u128::from(b) + u128::from(c) + u128::from(carry);
    (wide as u64, (wide >> 64) as u64)
}

impl Element {
    /// The number must be under twice the modulus.
    fn reduced(limbs: Limbs) -> Self {
        let (mut less, mut borrow) = (limbs, false);
        for (limb, modulus) in less.iter_mut().zip(MODULUS) {
            let (difference, first) = limb.overflowing_sub(modulus);
            let (difference, second) = difference.overflowing_sub(borrow.into());
            (*limb, borrow) = (difference, first || second);
        }
        Self(if borrow { limbs } else { less })
    }
}

impl Add for Element {
    type Output = Self;

    fn add(mut self, other: Self) -> Self {
        let mut carry = 0;
        for (limb, other) in self.0.iter_mut().zip(other.0) {
            let wide = u128::from(*limb) + u128::from(other) + carry;
            (*limb, carry) = (wide as u64, wide >> 64);
        }
        Self::reduced(self.0)
    }
}

impl Mul for Element {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        let mut sum = Limbs::default();
        for factor in other.0 {
            let mut top = 0;
            for (limb, own) in sum.iter_mut().zip(self.0) {
                (*limb, top) = multiply_add(own, factor, *limb, top);
            }
            let multiple = sum[0].wrapping_mul(NEGATED_INVERSE);
            let (_, mut carry) = multiply_add(multiple, MODULUS[0], sum[0], 0);
            for k in 1..4 {
                (sum[k - 1], carry) = multiply_add(multiple, MODULUS[k], sum[k], carry);
            }
            sum[3] = top + carry;
        }
        Self::reduced(sum)
    }
}

fn evaluate(coefficients: &[Limbs], point: Limbs) -> Limbs {
    let terms = coefficients.iter().rev();
    terms.fold(Element::default(), |sum, &it| sum * Element(point) + Element(it)).0
}

#[kernel(block = 128)]
fn montgomery(coefficients: &[Limbs], points: &[Limbs], values: Disjoint<Limbs>) {
    for (i, value) in values {
        *value = evaluate(coefficients, points[i]);
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let n = trial.size(1 << 20);
    let element = |rng: &mut Rng| [rng.u64(..), rng.u64(..), rng.u64(..), rng.u64(..MODULUS[3])];
    let (coefficients, points) = (trial.random(16, element)?, trial.random(n, element)?);
    trial.compare(Job {
        shape: Shape::cover(n, 128),
        output: (n, [u64::MAX; 4]),
        ours: &|device, grid, to| {
            montgomery::launch(device, grid, &coefficients.buffer, &points.buffer, to)
        },
        twin: &[&coefficients, &coefficients.len(), &points, &n],
        expected: &|i| evaluate(&coefficients, points[i]),
        agreement: EXACT,
    })
}
