//! A software float with a 128-bit significand, and an exponent too wide to overflow.

use std::ops::{Add, Div, Mul, Neg, Sub};

/// `±significand * 2^(exponent - 127)`. Operations truncate, and are good to about 100 bits.
#[derive(Clone, Copy)]
pub struct Precise {
    negative: bool,
    /// Zero, or a number whose top bit is set.
    significand: u128,
    exponent: i32,
}

impl Precise {
    pub const ONE: Self = Self::new(false, 1, 0);

    /// `±integer * 2^scale`.
    pub const fn new(negative: bool, integer: u128, scale: i32) -> Self {
        if integer == 0 {
            return Self { negative, significand: 0, exponent: -1_000_000 };
        }
        let zeros = integer.leading_zeros();
        Self { negative, significand: integer << zeros, exponent: scale + 127 - zeros as i32 }
    }

    /// `⌊log2 |self|⌋`, which is hugely negative for zero.
    pub fn exponent(self) -> i32 {
        self.exponent
    }

    /// `self * 2^n`.
    pub fn scale(self, n: i32) -> Self {
        Self { exponent: self.exponent + n, ..self }
    }

    pub fn abs(self) -> Self {
        Self { negative: false, ..self }
    }

    /// `self / n`, far faster than a full division.
    pub fn over(self, n: u32) -> Self {
        Self::new(self.negative, self.significand / u128::from(n), self.exponent - 127)
    }

    pub fn sqrt(self) -> Self {
        if self.significand == 0 {
            return self;
        }
        let half = self.exponent / 2;
        let guess = Self::from(self.scale(-2 * half).to_f64().sqrt()).scale(half);
        (guess + self / guess).scale(-1)
    }

    /// The nearest `f64`, with ties away from zero.
    pub fn to_f64(self) -> f64 {
        let exponent = self.exponent.clamp(-1022, 1024);
        let shift = 74 + (exponent - self.exponent).max(0);
        let halves = self.significand.unbounded_shr(shift as u32) as u64;
        // The leading one, and any carry from rounding, add to the exponent.
        let bits = (((exponent + 1022) as u64) << 52) + halves.div_ceil(2);
        let magnitude = f64::from_bits(bits.min(f64::INFINITY.to_bits()));
        if self.negative { -magnitude } else { magnitude }
    }
}

/// The `m` and the `n` with `|x| = m * 2^n`. An infinity counts as `2¹⁰²⁴`.
pub fn integer_parts(x: f64) -> (u64, i32) {
    let bits = x.abs().to_bits();
    let biased = (bits >> 52).max(1);
    (bits - ((biased - 1) << 52), biased as i32 - 1075)
}

impl From<f64> for Precise {
    fn from(x: f64) -> Self {
        let (integer, scale) = integer_parts(x);
        Self::new(x.is_sign_negative(), integer.into(), scale)
    }
}

impl Neg for Precise {
    type Output = Self;

    fn neg(self) -> Self {
        Self { negative: !self.negative, ..self }
    }
}

impl Add for Precise {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        // One bit is left free for the carry.
        let exponent = self.exponent.max(other.exponent) + 1;
        let align = |x: Self| x.significand.unbounded_shr((exponent - x.exponent) as u32);
        let (left, right) = (align(self), align(other));
        let sum = if self.negative == other.negative { left + right } else { left.abs_diff(right) };
        Self::new(if left >= right { self.negative } else { other.negative }, sum, exponent - 127)
    }
}

impl Sub for Precise {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

impl Mul for Precise {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        let (_, high) = self.significand.carrying_mul(other.significand, 0);
        Self::new(self.negative != other.negative, high, self.exponent + other.exponent - 126)
    }
}

impl Div for Precise {
    type Output = Self;

    fn div(self, divisor: Self) -> Self {
        let exponent = divisor.exponent;
        let reciprocal = Self::from(divisor.scale(-exponent).to_f64().recip()).scale(-exponent);
        let quotient = self * reciprocal;
        quotient + (self - quotient * divisor) * reciprocal
    }
}
