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

/// `sin πx = πx + x P(x²)` for `|x| <= 1/4`, where `π` is rounded. Degree 3.
const SINPI_F32: &[f32] = &[-9.7602275e-8, -5.1677074, 2.5497503, -0.5888991];

/// `cos πx = 1 + x² P(x²)`, likewise.
const COSPI_F32: &[f32] = &[-4.934802, 4.058698, -1.3348167, 0.22955795];

/// `sin x`.
pub fn sin_f32(x: f32) -> f32 {
    shifted_sine(reduce(x), 0, select_result)
}

/// `cos x`.
pub fn cos_f32(x: f32) -> f32 {
    shifted_sine(reduce(x), 1, select_result)
}

/// `sin x`.
pub fn sin_f64(x: f64) -> f64 {
    shifted_sine(reduce(x), 0, select_coefficients)
}

/// `cos x`.
pub fn cos_f64(x: f64) -> f64 {
    shifted_sine(reduce(x), 1, select_coefficients)
}

/// `sin x` and `cos x`, each as on its own.
pub fn sin_cos_f32(x: f32) -> (f32, f32) {
    sin_cos(x, select_result)
}

/// `sin x` and `cos x`, each as on its own.
pub fn sin_cos_f64(x: f64) -> (f64, f64) {
    sin_cos(x, select_coefficients)
}

/// `sin πx`.
pub fn sinpi_f32(x: f32) -> f32 {
    sinpi(x, select_half_turns_f32)
}

/// `cos πx`.
pub fn cospi_f32(x: f32) -> f32 {
    cospi(x, select_half_turns_f32)
}

/// `sin πx`.
pub fn sinpi_f64(x: f64) -> f64 {
    sinpi(x, select_half_turns_f64)
}

/// `cos πx`.
pub fn cospi_f64(x: f64) -> f64 {
    cospi(x, select_half_turns_f64)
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

/// Like [`reduce`], for a number of half turns, from which quarter turns come out exactly.
fn reduce_half_turns<F: Float>(x: F) -> (F, i32) {
    let within_turn = (x * F::HALF).trunc().mul_add(F::from(-2.0), x);
    let (turns, quadrant) = within_turn.round_product(F::from(2.0));
    (turns.mul_add(-F::HALF, within_turn), quadrant)
}

fn sin_cos<F: Float>(x: F, sine_or_cosine: impl Fn(F, bool) -> F) -> (F, F) {
    let reduced = reduce(x);
    let (sine, cosine) = (sine_or_cosine(reduced.0, false), sine_or_cosine(reduced.0, true));
    let choose = |_, use_cosine| if use_cosine { cosine } else { sine };
    (shifted_sine(reduced, 0, choose), shifted_sine(reduced, 1, choose))
}

fn sinpi<F: Float>(x: F, sine_or_cosine: impl Fn(F, bool) -> F) -> F {
    let sine = shifted_sine(reduce_half_turns(x), 0, sine_or_cosine);
    if sine == F::ZERO { x * F::ZERO } else { sine }
}

fn cospi<F: Float>(x: F, sine_or_cosine: impl Fn(F, bool) -> F) -> F {
    // Adding zero makes a zero positive.
    shifted_sine(reduce_half_turns(x), 1, sine_or_cosine) + F::ZERO
}

/// `sin(x + turns * π/2)`, of a reduced `x`. Threads differ in quadrant, so nothing branches on it.
fn shifted_sine<F: Float>(
    (angle, quadrant): (F, i32),
    turns: i32,
    sine_or_cosine: impl Fn(F, bool) -> F,
) -> F {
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

/// The sine or the cosine of at most a quarter of a half turn.
fn select_half_turns_f32(x: f32, use_cosine: bool) -> f32 {
    let square = x * x;
    let sine = x.mul_add(std::f32::consts::PI, x * square.polynomial(SINPI_F32));
    if use_cosine { square.polynomial(COSPI_F32).mul_add(square, 1.0) } else { sine }
}

/// Likewise.
fn select_half_turns_f64(x: f64, use_cosine: bool) -> f64 {
    let pi = f64::HALF_PI.scale(2.0);
    select_coefficients(x.mul_add(pi.high, x * pi.low), use_cosine)
}
