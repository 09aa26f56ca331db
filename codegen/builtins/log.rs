//! Logarithms: `ln x = k ln 2 + ln(1 + f)`, where `1 + f` lies between `√½` and `√2`.
//!
//! With `u = 2f / (2 + f)`, `ln(1 + f) = 2 atanh(u/2)`, whose series is odd and converges quickly.

use std::f32::consts::{FRAC_1_SQRT_2, LN_2};
use std::hint::cold_path;

use super::float::Float;
use super::hardware;
use super::wide::Wide;

/// `ln(1 + f) = f + f² P(f)` for `1 + f` between `√½` and `√2`. Degree 8.
const LOG_F32: &[f32] = &[
    -0.49999988,
    0.33333325,
    -0.250016,
    0.20002,
    -0.16608763,
    0.14181222,
    -0.13244694,
    0.12908457,
    -0.076227665,
];

/// `ln x`.
pub fn log<F: Float>(x: F) -> F {
    with_reduced(x, |reduced| reduced.log().round())
}

/// `ln x` without a branch. In single precision a longer polynomial costs less than finding `u`.
pub fn log_f32(x: f32) -> f32 {
    // One `if` for both the scale and the offset would make the optimiser duplicate the reduction.
    let is_tiny = x < f32::MIN_POSITIVE;
    let x = if is_tiny { x * f32::power_of_two(23) } else { x };
    let Reduced { fraction, exponent } = Reduced::new(x, -23 * i32::from(is_tiny));
    let series = (fraction.polynomial(LOG_F32) * fraction).mul_add(fraction, fraction);
    let logarithm = (exponent as f32).mul_add(LN_2, series);
    // Outside the domain, the hardware gives the right infinity or NaN in one instruction.
    let special = hardware::log2(x);
    if x.is_positive_normal() { logarithm } else { special }
}

/// `log2 x`.
pub fn log2<F: Float>(x: F) -> F {
    with_reduced(x, |reduced| (reduced.log() * F::LOG2_E).round())
}

/// `log10 x`.
pub fn log10<F: Float>(x: F) -> F {
    with_reduced(x, |reduced| (reduced.log() * F::LOG10_E).round())
}

/// `ln(1 + x)`.
pub fn log1p<F: Float>(x: F) -> F {
    log1p_of_wide(Wide::from(x)).copysign(x)
}

/// `ln(1 + x)` for an argument that carries extra precision.
pub fn log1p_of_wide<F: Float>(x: Wide<F>) -> F {
    let sum = Wide::sum(F::ONE, x.high).add_to_low(x.low);
    if !sum.high.is_positive_normal() {
        cold_path();
        return log_outside_domain(sum.high);
    }
    let mut reduced = Reduced::new(sum.high, 0);
    let mut lost = sum.low;
    // Near zero, `x` is the fraction, with the bits that adding one rounded away.
    if reduced.exponent == 0 {
        (reduced.fraction, lost) = (x.high, x.low);
    }
    reduced.log().add_to_low(lost * sum.high.reciprocal()).round()
}

/// The number `(1 + fraction) * 2^exponent`, where `1 + fraction` lies between `√½` and `√2`.
#[derive(Clone, Copy)]
pub struct Reduced<F> {
    fraction: F,
    exponent: i32,
}

impl<F: Float> Reduced<F> {
    /// Reduces `x * 2^offset`, for a positive normal `x`.
    pub fn new(x: F, offset: i32) -> Self {
        let lowest = F::from(FRAC_1_SQRT_2).high_word();
        let exponent = x.high_word().wrapping_sub(lowest) as i32 >> F::EXPONENT_SHIFT;
        Self { fraction: x.add_to_exponent(-exponent) - F::ONE, exponent: exponent + offset }
    }

    /// The logarithm with enough extra bits to be multiplied by any exponent that `pow` can use.
    pub fn precise_log(self) -> Wide<F> {
        let u = self.series_argument();
        let square = Wide::product(u.high, u.high);
        let higher = square.high.polynomial(F::LOG);
        let coefficient = Wide::ordered_mul_add(square.high, higher, F::LOG_CUBIC.high);
        let series = square * u.high * coefficient.add_to_low(F::LOG_CUBIC.low);
        // The low part of `u` counts by the derivative, `1 / (1 - u²/4)`.
        let derivative = square.high.polynomial(&[F::ONE, F::from(0.25), F::from(0.0625)]);
        let leading = self.add_exponent(u.high);
        let low = u.low.mul_add(derivative, leading.low + series.low);
        Wide::ordered_sum(leading.high, series.high).add_to_low(low)
    }

    /// The logarithm with a few bits to spare. The low part may be a hundredth of the high one.
    fn log(self) -> Wide<F> {
        let u = self.series_argument();
        let square = u.high * u.high;
        let coefficient = square.polynomial(F::LOG).mul_add(square, F::LOG_CUBIC.high);
        let series = (coefficient * square).mul_add(u.high, u.low);
        self.add_exponent(u.high).add_to_low(series)
    }

    /// `u = f / (1 + f/2)`. The remainder avoids that divisor, which is rounded.
    fn series_argument(self) -> Wide<F> {
        let half = self.fraction * F::HALF;
        let reciprocal = (F::ONE + half).reciprocal();
        let quotient = self.fraction * reciprocal;
        let remainder = quotient.mul_add(-half, self.fraction - quotient);
        Wide::new(quotient, remainder * reciprocal)
    }

    /// `exponent * ln 2 + u`.
    fn add_exponent(self, u: F) -> Wide<F> {
        let count = F::from_i32(self.exponent);
        let high = count.mul_add(F::LN_2.high, u);
        let error = count.mul_add(F::LN_2.high, -high) + u;
        Wide::new(high, count.mul_add(F::LN_2.low, error))
    }
}

/// Applies `logarithm` to `x` if that is positive and finite. The other cases suit every base.
fn with_reduced<F: Float>(x: F, logarithm: impl FnOnce(Reduced<F>) -> F) -> F {
    let (mut normal, mut offset) = (x, 0);
    if !x.is_positive_normal() {
        cold_path();
        if x <= F::ZERO || !x.is_finite() {
            return log_outside_domain(x);
        }
        (normal, offset) = x.normalize();
    }
    logarithm(Reduced::new(normal, offset))
}

/// The logarithm of zero, of a negative number, of infinity or of a NaN.
fn log_outside_domain<F: Float>(x: F) -> F {
    if x == F::ZERO {
        -F::INFINITY
    } else if x > F::ZERO {
        x
    } else {
        F::NAN
    }
}
