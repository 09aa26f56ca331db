//! Powers.

use std::hint::cold_path;

use super::exp::exp_of_wide;
use super::float::Float;
use super::log::Reduced;

/// `xʸ`, as `e^(y ln x)`.
pub fn pow<F: Float>(x: F, y: F) -> F {
    let (mut base, mut offset, mut sign) = (x, 0, F::ONE);
    if !(x.is_positive_normal() & y.is_finite()) {
        cold_path();
        if x.is_sign_negative() && is_odd(y) {
            sign = -F::ONE;
        }
        if let Some(magnitude) = special_magnitude(x, y) {
            return magnitude * sign;
        }
        (base, offset) = x.abs().normalize();
    }
    exp_of_wide(Reduced::new(base, offset).precise_log() * y) * sign
}

/// `xⁿ` by squaring and multiplying, in the order that the host uses, so with the host's result.
pub fn powi<F: Float>(x: F, n: i32) -> F {
    let (mut square, mut bits, mut product) = (x, n.unsigned_abs(), F::ONE);
    while bits != 0 {
        if bits & 1 != 0 {
            product = product * square;
        }
        square = square * square;
        bits >>= 1;
    }
    if n < 0 { F::ONE / product } else { product }
}

/// `|xʸ|` where IEEE 754 defines it as a special case.
fn special_magnitude<F: Float>(x: F, y: F) -> Option<F> {
    let base = x.abs();
    if y == F::ZERO || x == F::ONE {
        Some(F::ONE)
    } else if x.is_nan() || y.is_nan() {
        Some(F::NAN)
    } else if base != F::ZERO && base.is_finite() && y.is_finite() {
        (x < F::ZERO && y.trunc() != y).then_some(F::NAN)
    } else if base == F::ONE {
        Some(F::ONE)
    } else if (base > F::ONE) == (y > F::ZERO) {
        Some(F::INFINITY)
    } else {
        Some(F::ZERO)
    }
}

/// Whether `y` is an odd integer.
fn is_odd<F: Float>(y: F) -> bool {
    let half = y * F::HALF;
    (half - half.trunc()).abs() == F::HALF
}
