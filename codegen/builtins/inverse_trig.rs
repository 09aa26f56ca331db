//! Inverse sine, cosine and tangent: a small angle from a polynomial, reflected into place.

use super::float::Float;
use super::wide::Wide;

/// `asin x`.
pub fn asin<F: Float>(x: F) -> F {
    let (angle, is_arccosine) = small_arcsine_or_arccosine(x.abs());
    let result = if is_arccosine { from_quarter_turns(F::ONE, -angle) } else { angle.round() };
    result.copysign(x)
}

/// `acos x`.
pub fn acos<F: Float>(x: F) -> F {
    let (angle, is_arccosine) = small_arcsine_or_arccosine(x.abs());
    let (turns, angle) = match (is_arccosine, x.is_sign_negative()) {
        (true, false) => (0.0, angle),
        (false, false) => (1.0, -angle),
        (false, true) => (1.0, angle),
        (true, true) => (2.0, -angle),
    };
    from_quarter_turns(F::from(turns), angle)
}

/// `atan x`.
pub fn atan<F: Float>(x: F) -> F {
    atan2(x, F::ONE)
}

/// The angle of the point `(x, y)`, in `[-π, π]`.
pub fn atan2<F: Float>(y: F, x: F) -> F {
    let (run, rise) = (x.abs(), y.abs());
    let is_steep = rise > run;
    let (small, large) = if is_steep { (run, rise) } else { (rise, run) };
    // Two zeros lie on the x axis and two infinities on a diagonal, though neither has a quotient.
    let slope = if small != large {
        small / large
    } else if large == F::ZERO {
        F::ZERO
    } else {
        F::ONE
    };
    let angle = odd_series(slope, slope * slope, F::ATAN);
    let (turns, angle) = match (is_steep, x.is_sign_negative()) {
        (false, false) => (0.0, angle),
        (true, false) => (1.0, -angle),
        (true, true) => (1.0, angle),
        (false, true) => (2.0, -angle),
    };
    from_quarter_turns(F::from(turns), angle).copysign(y)
}

/// `asin x` for `x` up to one half. Above it, `acos x = 2 asin √((1 - x)/2)`, and `true`.
fn small_arcsine_or_arccosine<F: Float>(x: F) -> (Wide<F>, bool) {
    let is_arccosine = x > F::HALF;
    let (sine, square, factor) = if is_arccosine {
        let square = x.mul_add(-F::HALF, F::HALF);
        (square.sqrt(), square, F::from(2.0))
    } else {
        (x, x * x, F::ONE)
    };
    (odd_series(sine, square, F::ASIN).scale(factor), is_arccosine)
}

/// `x + x³ P(x²)`.
#[inline(always)]
fn odd_series<F: Float>(x: F, square: F, coefficients: &[F]) -> Wide<F> {
    Wide::new(x, square.polynomial(coefficients) * square * x)
}

/// `turns * π/2 + angle`, for no, one or two turns.
fn from_quarter_turns<F: Float>(turns: F, angle: Wide<F>) -> F {
    let axis = F::HALF_PI.scale(turns);
    Wide::ordered_sum(axis.high, angle.high).add_to_low(axis.low).add_to_low(angle.low).round()
}
