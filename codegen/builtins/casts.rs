//! Rust's `as` between floats and 128-bit integers, for which GPUs have no instruction.

use super::float::Float;

/// The float nearest to `x`, with ties to even.
pub fn from_u128<F: Float>(x: u128) -> F {
    let excess = 64 - ((x >> 64) as u64).leading_zeros();
    let leading = x >> excess;
    // The last bit stands for all that were cut off, so that they still break a tie.
    let is_inexact = leading << excess != x;
    F::from_u64(leading as u64 | u64::from(is_inexact)) * F::power_of_two(excess as i32)
}

/// The float nearest to `x`, with ties to even.
pub fn from_i128<F: Float>(x: i128) -> F {
    let magnitude: F = from_u128(x.unsigned_abs());
    if x < 0 { -magnitude } else { magnitude }
}

/// The integer part of `x`, saturated. A NaN gives zero.
pub fn to_u128<F: Float>(x: F) -> u128 {
    if x.is_nan() || x < F::ONE {
        return 0;
    }
    let shift = x.exponent() - F::FRACTION_BITS;
    if x.exponent() >= 128 {
        u128::MAX
    } else if shift < 0 {
        u128::from(x.significand() >> -shift)
    } else {
        u128::from(x.significand()) << shift
    }
}

/// The integer part of `x`, saturated. A NaN gives zero.
pub fn to_i128<F: Float>(x: F) -> i128 {
    let magnitude = to_u128(x.abs());
    if x.is_sign_negative() {
        0_i128.saturating_sub_unsigned(magnitude)
    } else {
        0_i128.saturating_add_unsigned(magnitude)
    }
}
