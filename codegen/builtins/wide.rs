//! Numbers held as the sum of two floats, for the steps that need about twice the precision.

use std::ops::{Add, Div, Mul, Neg};

use super::float::Float;

/// The unevaluated sum `high + low`, where `low` is much the smaller.
///
/// The operators do not renormalise, so `high` is always what plain arithmetic would give. If it
/// is not finite, `low` means nothing.
#[derive(Clone, Copy)]
pub struct Wide<F> {
    /// The leading part.
    pub high: F,
    /// What the leading part leaves out.
    pub low: F,
}

impl<F> Wide<F> {
    /// The number `high + low`.
    pub const fn new(high: F, low: F) -> Self {
        Self { high, low }
    }
}

impl<F: Float> Wide<F> {
    /// Exactly `a + b`.
    pub fn sum(a: F, b: F) -> Self {
        let high = a + b;
        let share_of_b = high - a;
        Self::new(high, (a - (high - share_of_b)) + (b - share_of_b))
    }

    /// Exactly `large + small`, in half the steps, if `|large| >= |small|` or `large` is zero.
    pub fn ordered_sum(large: F, small: F) -> Self {
        let high = large + small;
        Self::new(high, (large - high) + small)
    }

    /// Exactly `a * b`.
    pub fn product(a: F, b: F) -> Self {
        let high = a * b;
        Self::new(high, a.mul_add(b, -high))
    }

    /// `a * b + large`, where the product is at most half of `large`.
    pub fn ordered_mul_add(a: F, b: F, large: F) -> Self {
        let high = a.mul_add(b, large);
        Self::new(high, a.mul_add(b, large - high))
    }

    /// `self + small`, where `small` is of the order of `low`.
    pub fn add_to_low(self, small: F) -> Self {
        Self::new(self.high, self.low + small)
    }

    /// `self * power`, for a power of two.
    pub fn scale(self, power: F) -> Self {
        Self::new(self.high * power, self.low * power)
    }

    /// The nearest float.
    pub fn round(self) -> F {
        self.high + self.low
    }
}

impl<F: Float> From<F> for Wide<F> {
    fn from(value: F) -> Self {
        // Adding a negative zero changes nothing, so the optimiser may drop the addition.
        Self::new(value, -F::ZERO)
    }
}

impl<F: Float> Neg for Wide<F> {
    type Output = Self;

    fn neg(self) -> Self {
        Self::new(-self.high, -self.low)
    }
}

impl<F: Float> Add for Wide<F> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self::sum(self.high, other.high).add_to_low(self.low + other.low)
    }
}

impl<F: Float> Mul<F> for Wide<F> {
    type Output = Self;

    fn mul(self, factor: F) -> Self {
        let product = Self::product(self.high, factor);
        Self::new(product.high, self.low.mul_add(factor, product.low))
    }
}

impl<F: Float> Mul for Wide<F> {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        let product = self * other.high;
        Self::new(product.high, self.high.mul_add(other.low, product.low))
    }
}

/// The divisor and its reciprocal must be normal, and its low part no more than a few ulps.
impl<F: Float> Div for Wide<F> {
    type Output = Self;

    fn div(self, divisor: Self) -> Self {
        let reciprocal = divisor.high.reciprocal();
        let quotient = self.high * reciprocal;
        let remainder = quotient.mul_add(-divisor.high, self.high);
        let remainder = remainder + quotient.mul_add(-divisor.low, self.low);
        Self::new(quotient, remainder * reciprocal)
    }
}
