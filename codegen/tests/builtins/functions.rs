//! Each approximate function with its bounds and its references.

use crate::builtins::*;
use crate::precise::Precise;
use crate::real::Real;
use crate::reference::*;
use crate::samples::Samples;

/// One function in one precision. A function of one argument ignores the second.
pub struct Function<F> {
    pub name: &'static str,
    pub library: fn(F, F) -> F,
    /// How many places from the correctly rounded result the CUDA C++ Programming Guide allows.
    pub bound: u64,
    /// The host's `f64` function: the truth for `f32`, and for special values.
    pub host: fn(f64, f64) -> f64,
    /// The truth for `f64`.
    pub precise: Option<fn(Precise, Precise) -> Precise>,
    pub arguments: fn(&mut Samples) -> (F, F),
}

/// `std` computes these from formulas that overflow or cancel.
mod libm {
    // SAFETY: the C library's functions of these names take any `double`.
    unsafe extern "C" {
        pub safe fn asinh(x: f64) -> f64;
        pub safe fn acosh(x: f64) -> f64;
        pub safe fn atanh(x: f64) -> f64;
    }
}

fn one_argument<F: Real>(samples: &mut Samples) -> (F, F) {
    (samples.any(), F::nearest(1.0))
}

/// Makes a module for each row, with the tests of both precisions.
macro_rules! binary {
    ($($name:ident($arguments:path): $single:expr => $single_bound:literal,
        $double:expr => $double_bound:literal, $host:expr, $precise:expr;)+) => {$(
        mod $name {
            use super::*;

            const SINGLE: Function<f32> = Function {
                name: concat!(stringify!($name), " f32"),
                library: $single,
                bound: $single_bound,
                host: $host,
                precise: None,
                arguments: $arguments,
            };
            const DOUBLE: Function<f64> = Function {
                name: concat!(stringify!($name), " f64"),
                library: $double,
                bound: $double_bound,
                host: $host,
                precise: Some($precise),
                arguments: $arguments,
            };

            #[test]
            fn f32_is_within_bound() {
                crate::accuracy::check(&SINGLE);
            }

            #[test]
            fn f64_is_within_bound() {
                crate::accuracy::check(&DOUBLE);
            }

            #[test]
            fn special_values_match_the_host() {
                crate::special::check(&SINGLE);
                crate::special::check(&DOUBLE);
            }
        }
    )+};
}

macro_rules! unary {
    ($($name:ident: $single:path => $single_bound:literal, $double:path => $double_bound:literal,
        $host:expr, $precise:expr;)+) => {
        binary! {$(
            $name(one_argument): |x, _| $single(x) => $single_bound,
                |x, _| $double(x) => $double_bound, |x, _| ($host)(x), |x, _| ($precise)(x);
        )+}
    };
}

unary! {
    sin: kernite_sinf => 2, kernite_sin => 2, f64::sin, sin;
    cos: kernite_cosf => 2, kernite_cos => 2, f64::cos, cos;
    tan: kernite_tanf => 4, kernite_tan => 2, f64::tan, |x| sin(x) / cos(x);
    asin: kernite_asinf => 2, kernite_asin => 2, f64::asin, asin;
    acos: kernite_acosf => 2, kernite_acos => 2, f64::acos, acos;
    atan: kernite_atanf => 2, kernite_atan => 2, f64::atan, |x| atan2(x, Precise::ONE);
    sinh: kernite_sinhf => 3, kernite_sinh => 2, f64::sinh, sinh;
    cosh: kernite_coshf => 2, kernite_cosh => 1, f64::cosh, cosh;
    tanh: kernite_tanhf => 2, kernite_tanh => 1, f64::tanh, tanh;
    asinh: kernite_asinhf => 3, kernite_asinh => 3, libm::asinh, asinh;
    acosh: kernite_acoshf => 4, kernite_acosh => 3, libm::acosh, acosh;
    atanh: kernite_atanhf => 3, kernite_atanh => 2, libm::atanh, atanh;
    exp: kernite_expf => 2, kernite_exp => 1, f64::exp, exp;
    exp2: kernite_exp2f => 2, kernite_exp2 => 1, f64::exp2, |x| exp(x * *LN_2);
    exp10: kernite_exp10f => 2, kernite_exp10 => 1, |x| 10_f64.powf(x), |x| exp(x * *LN_10);
    expm1: kernite_expm1f => 1, kernite_expm1 => 1, f64::exp_m1, exp_m1;
    log: kernite_logf => 1, kernite_log => 1, f64::ln, ln;
    log2: kernite_log2f => 1, kernite_log2 => 1, f64::log2, |x| ln(x) / *LN_2;
    log10: kernite_log10f => 2, kernite_log10 => 1, f64::log10, |x| ln(x) / *LN_10;
    log1p: kernite_log1pf => 1, kernite_log1p => 1, f64::ln_1p, ln_1p;
    cbrt: kernite_cbrtf => 1, kernite_cbrt => 1, f64::cbrt, cbrt;
}

binary! {
    atan2(Samples::pair): kernite_atan2f => 3, kernite_atan2 => 2, f64::atan2, atan2;
    hypot(Samples::pair): kernite_hypotf => 3, kernite_hypot => 2, f64::hypot,
        |x, y| (x * x + y * y).sqrt();
    pow(Samples::power): kernite_powf => 4, kernite_pow => 2, f64::powf, pow;
}
