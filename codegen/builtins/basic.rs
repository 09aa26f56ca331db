//! Operations whose results are exact or rounded once, and so equal the host's.

use super::float::Float;

/// The remainder of `x / y` with the sign of `x`, which is Rust's `%`.
pub fn fmod<F: Float>(x: F, y: F) -> F {
    if !x.is_finite() || y.is_nan() || y == F::ZERO {
        return F::NAN;
    }
    let (mut remainder, divisor) = (x.abs(), y.abs());
    // Long division, in digits small enough for a float to hold exactly.
    while remainder >= divisor {
        let step = if remainder < divisor * F::power_of_two(F::FRACTION_BITS) {
            divisor
        } else {
            let (significand, _) = divisor.decompose();
            significand.scale(remainder.exponent() - F::FRACTION_BITS + 1)
        };
        let digit = (remainder / step).trunc();
        remainder = digit.mul_add(-step, remainder);
        // The quotient may have been rounded up to an integer.
        if remainder < F::ZERO {
            remainder = remainder + step;
        }
    }
    remainder.copysign(x)
}

/// `x - y`, or zero if that is negative.
pub fn fdim<F: Float>(x: F, y: F) -> F {
    if x <= y { F::ZERO } else { x - y }
}

/// The nearest integer, with ties away from zero.
pub fn round<F: Float>(x: F) -> F {
    // Adding a full half would carry the float just below one half up to one.
    let almost_half = F::HALF - F::power_of_two(-F::FRACTION_BITS - 2);
    (x + almost_half.copysign(x)).trunc()
}
