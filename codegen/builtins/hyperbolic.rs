//! Hyperbolic functions and their inverses, through `eˣ - 1` and `ln(1 + x)` for accuracy near 0.

use std::f32::consts::LOG2_E;

use super::exp::{ONE_IS_NEGLIGIBLE, exp_of_wide, wide_expm1};
use super::float::Float;
use super::hardware;
use super::log::{log, log1p_of_wide};
use super::wide::Wide;

/// The magnitude from which one is lost beside `x²`, in either precision.
const SQUARE_DWARFS_ONE: f32 = (1 << 28) as f32;

/// `tanh x = x + x³ P(x²)` for `|x| <= 1`. Degree 6.
const TANH_F32: &[f32] =
    &[-0.33333296, 0.13332346, -0.053879842, 0.021486647, -0.007945935, 0.002301139, -0.0003583616];

/// `sinh x`.
pub fn sinh<F: Float>(x: F) -> F {
    if !x.is_within(ONE_IS_NEGLIGIBLE) {
        return half_exp(x.abs()).copysign(x);
    }
    let growth = wide_expm1(x.abs());
    let decay = growth / (growth + Wide::from(F::ONE));
    ((growth + decay).round() * F::HALF).copysign(x)
}

/// `cosh x`.
pub fn cosh<F: Float>(x: F) -> F {
    if !x.is_within(ONE_IS_NEGLIGIBLE) {
        return half_exp(x.abs());
    }
    let one = Wide::from(F::ONE);
    let exponential = wide_expm1(x.abs()) + one;
    (exponential + one / exponential).round() * F::HALF
}

/// `tanh x`.
pub fn tanh<F: Float>(x: F) -> F {
    let double = x.abs() + x.abs();
    if !double.is_within(ONE_IS_NEGLIGIBLE) {
        return if x.is_nan() { x } else { F::ONE.copysign(x) };
    }
    let growth = wide_expm1(double);
    (growth / (growth + Wide::from(F::from(2.0)))).round().copysign(x)
}

/// `tanh x` without a branch. From one upwards, the hardware's errors shrink in `1 - 2/(e²ˣ + 1)`.
pub fn tanh_f32(x: f32) -> f32 {
    let (magnitude, square) = (x.abs(), x * x);
    let near = (square.polynomial(TANH_F32) * square).mul_add(magnitude, magnitude);
    let exponential = hardware::exp2(magnitude * (2.0 * LOG2_E));
    let far = hardware::reciprocal(exponential + 1.0).mul_add(-2.0, 1.0);
    if magnitude < 1.0 { near } else { far }.copysign(x)
}

/// `asinh x`.
pub fn asinh<F: Float>(x: F) -> F {
    let magnitude = x.abs();
    if !x.is_within(SQUARE_DWARFS_ONE) {
        return log_of_double(magnitude).copysign(x);
    }
    let root_minus_one = x * x / (F::ONE + x.mul_add(x, F::ONE).sqrt());
    log1p_of_wide(Wide::ordered_sum(magnitude, root_minus_one)).copysign(x)
}

/// `acosh x`.
pub fn acosh<F: Float>(x: F) -> F {
    if x < F::ONE {
        return F::NAN;
    }
    if !x.is_within(SQUARE_DWARFS_ONE) {
        return log_of_double(x);
    }
    log1p_of_wide(Wide::ordered_sum(x.mul_add(x, -F::ONE).sqrt(), x - F::ONE))
}

/// `atanh x`.
pub fn atanh<F: Float>(x: F) -> F {
    let magnitude = x.abs();
    if !x.is_within(1.0) {
        return if magnitude == F::ONE { x * F::INFINITY } else { F::NAN };
    }
    let ratio = Wide::from(magnitude + magnitude) / Wide::ordered_sum(F::ONE, -magnitude);
    (log1p_of_wide(ratio) * F::HALF).copysign(x)
}

/// `eˣ / 2`, which is finite a little further than `eˣ` is.
fn half_exp<F: Float>(x: F) -> F {
    exp_of_wide(Wide::from(x) + -F::LN_2)
}

/// `ln 2x`, where `2x` may overflow.
fn log_of_double<F: Float>(x: F) -> F {
    log(x) + F::LN_2.high
}
