//! Sine, cosine and tangent: take out the nearest multiple of `π/2`, then use a polynomial.

use super::constants::Constants;
use super::float::Float;
use super::huge_angle;
use super::wide::Wide;

/// The coefficients of a polynomial, aligned so that one load fetches two.
#[repr(align(16))]
struct Row([f64; 6]);

/// Three loads from here replace the two dozen moves and selects that literals would take.
static SINE_AND_COSINE: [Row; 2] =
    [Row(*f64::SIN.as_array().unwrap()), Row(*f64::COS.as_array().unwrap())];

/// `sin x`.
pub fn sin_f32(x: f32) -> f32 {
    shifted_sine(x, 0, select_result)
}

/// `cos x`.
pub fn cos_f32(x: f32) -> f32 {
    shifted_sine(x, 1, select_result)
}

/// `sin x`.
pub fn sin_f64(x: f64) -> f64 {
    shifted_sine(x, 0, select_coefficients)
}

/// `cos x`.
pub fn cos_f64(x: f64) -> f64 {
    shifted_sine(x, 1, select_coefficients)
}

/// `tan x`.
pub fn tan<F: Float>(x: F) -> F {
    let (angle, quadrant) = reduce(x);
    let square = angle * angle;
    let sine = Wide::ordered_mul_add(square * square.polynomial(F::SIN), angle, angle);
    let cosine_slope = square.polynomial(F::COS).mul_add(square, -F::HALF);
    let cosine = Wide::ordered_mul_add(cosine_slope, square, F::ONE);
    let (dividend, divisor) = if quadrant & 1 == 0 { (sine, cosine) } else { (-cosine, sine) };
    let quotient = dividend / divisor;
    if x == F::ZERO { x } else { quotient.round() }
}

/// An angle of at most about `π/4`, and the number of quarter turns from it to `x`, modulo four.
fn reduce<F: Float>(x: F) -> (F, i32) {
    if !x.is_within(F::HUGE_ANGLE) {
        return huge_angle::reduce(x);
    }
    let (turns, quadrant) = x.round_product(F::TWO_OVER_PI);
    let [high, middle, low] = F::HALF_PI_PARTS;
    let angle = turns.mul_add(-high, x);
    let angle = turns.mul_add(-middle, angle);
    (turns.mul_add(-low, angle), quadrant)
}

/// `sin(x + turns * π/2)`. Neighbouring threads differ in quadrant, so nothing branches on it.
fn shifted_sine<F: Float>(x: F, turns: i32, sine_or_cosine: impl Fn(F, bool) -> F) -> F {
    let (angle, quadrant) = reduce(x);
    let quadrant = quadrant.wrapping_add(turns);
    let value = sine_or_cosine(angle, quadrant & 1 != 0);
    let sign = (quadrant as u32 & 2) << 30;
    value.with_high_word(value.high_word() ^ sign)
}

/// The sine or the cosine of a reduced angle. In `f32` it is cheapest to evaluate both.
fn select_result(angle: f32, use_cosine: bool) -> f32 {
    let square = angle * angle;
    // Adding zero makes the cube of -0 positive, and so its sine negative.
    let cube = square.mul_add(angle, 0.0);
    let sine = square.polynomial(f32::SIN).mul_add(cube, angle);
    let cosine = square.polynomial(f32::COS).mul_add(square, -0.5).mul_add(square, 1.0);
    if use_cosine { cosine } else { sine }
}

/// The sine or the cosine of a reduced angle. In `f64` it is cheapest to evaluate only one.
fn select_coefficients(angle: f64, use_cosine: bool) -> f64 {
    let select = |sine: f64, cosine: f64| if use_cosine { cosine } else { sine };
    let square = angle * angle;
    let sum = square.polynomial(&SINE_AND_COSINE[usize::from(use_cosine)].0);
    let slope = sum.mul_add(square, select(0.0, -0.5));
    slope.mul_add(select(angle, square), select(angle, 1.0))
}
