//! The `fast_math` functions, on the ranges for which they promise anything.

use std::f64::consts::PI;
use std::ops::Range;

use crate::builtins::*;
use crate::samples::{self, Samples};

/// At least an ulp, as a relative error.
const ULP: f64 = f32::EPSILON as f64;

/// Checks the error against `allowed`, which is given the argument and the true result's magnitude.
#[track_caller]
fn check(
    range: Range<f64>,
    library: impl Fn(f32) -> f32,
    host: impl Fn(f64) -> f64,
    allowed: impl Fn(f64, f64) -> f64,
) {
    let mut samples = Samples::default();
    for _ in 0..samples::count() {
        let x = samples.between(range.start, range.end) as f32;
        let (result, truth) = (f64::from(library(x)), host(x.into()));
        let limit = allowed(x.into(), truth.abs());
        assert!((result - truth).abs() <= limit, "{x:e} gives {result:e}, not {truth:e}");
    }
}

#[test]
fn trigonometry_has_a_small_absolute_error() {
    check(-PI..PI, kernite_fast_sinf, f64::sin, |_, _| 4.0 * ULP);
    check(-PI..PI, kernite_fast_cosf, f64::cos, |_, _| 4.0 * ULP);
    check(-1.5..1.5, kernite_fast_tanf, f64::tan, |_, tan| 6.0 * ULP * (1.0 + tan * tan));
}

#[test]
fn exponentials_lose_accuracy_in_step_with_the_argument() {
    let allowed = |slope: f64| move |x: f64, truth| (2.0 + slope * x.abs()) * ULP * truth;
    check(-125.0..127.0, kernite_fast_exp2f, f64::exp2, allowed(0.0));
    check(-87.0..88.0, kernite_fast_expf, f64::exp, allowed(1.0));
    check(-37.0..38.0, kernite_fast_exp10f, |x| 10_f64.powf(x), allowed(2.0));
}

#[test]
fn logarithms_have_an_absolute_error_near_one_and_a_relative_one_elsewhere() {
    let allowed = |_, truth: f64| 3.0 * ULP * truth.max(1.0);
    for range in [1e-37..1e-30, 0.01..4.0, 4.0..1e38] {
        check(range.clone(), kernite_fast_logf, f64::ln, allowed);
        check(range.clone(), kernite_fast_log2f, f64::log2, allowed);
        check(range, kernite_fast_log10f, f64::log10, allowed);
    }
}

#[test]
fn powers_multiply_the_error_of_the_logarithm() {
    for y in [-7.5_f32, 0.5, 2.25] {
        let exponent = f64::from(y);
        let allowed =
            |x: f64, truth| (2.0 + 2.0 * exponent.abs() * x.log2().abs().max(1.0)) * ULP * truth;
        check(0.01..100.0, |x| kernite_fast_powf(x, y), |x| x.powf(exponent), allowed);
    }
}
