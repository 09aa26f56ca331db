//! The functions that kernels call in place of libm and compiler-rt, which GPUs do not have.
//!
//! This file is compiled to bitcode and linked into kernels, so the code here:
//!
//! - uses only operations that are exact on every GPU, and the approximations in `hardware`;
//! - is compiled without contraction, so every fused multiply-add is written out;
//! - has no panic path, and indexes no local array at run time, which would need a stack;
//! - keeps `f64` out of the `f32` functions, because many GPUs are slow at it.
//!
//! Errors are within the bounds of the CUDA C++ Programming Guide's "Mathematical Functions".

mod basic;
mod casts;
mod constants;
mod erf;
mod exp;
mod fast;
mod float;
mod gamma;
mod hardware;
mod huge_angle;
mod hyperbolic;
mod inverse_trig;
mod log;
mod pow;
mod roots;
mod trig;
mod wide;

/// Exports each implementation under the name that the compiler redirects calls to.
macro_rules! export {
    ($($name:ident($($argument:ident: $type:ty),+) -> $result:ty = $body:path;)+) => {$(
        #[doc = concat!("The entry point of `", stringify!($body), "`.")]
        #[unsafe(no_mangle)]
        pub fn $name($($argument: $type),+) -> $result {
            $body($($argument),+)
        }
    )+};
}

export! {
    kernite_sinf(x: f32) -> f32 = trig::sin_f32;
    kernite_sin(x: f64) -> f64 = trig::sin_f64;
    kernite_cosf(x: f32) -> f32 = trig::cos_f32;
    kernite_cos(x: f64) -> f64 = trig::cos_f64;
    kernite_sincosf(x: f32) -> (f32, f32) = trig::sin_cos_f32;
    kernite_sincos(x: f64) -> (f64, f64) = trig::sin_cos_f64;
    kernite_tanf(x: f32) -> f32 = trig::tan;
    kernite_tan(x: f64) -> f64 = trig::tan;
    kernite_sinpif(x: f32) -> f32 = trig::sinpi_f32;
    kernite_sinpi(x: f64) -> f64 = trig::sinpi_f64;
    kernite_cospif(x: f32) -> f32 = trig::cospi_f32;
    kernite_cospi(x: f64) -> f64 = trig::cospi_f64;

    kernite_asinf(x: f32) -> f32 = inverse_trig::asin;
    kernite_asin(x: f64) -> f64 = inverse_trig::asin;
    kernite_acosf(x: f32) -> f32 = inverse_trig::acos;
    kernite_acos(x: f64) -> f64 = inverse_trig::acos;
    kernite_atanf(x: f32) -> f32 = inverse_trig::atan;
    kernite_atan(x: f64) -> f64 = inverse_trig::atan;
    kernite_atan2f(y: f32, x: f32) -> f32 = inverse_trig::atan2;
    kernite_atan2(y: f64, x: f64) -> f64 = inverse_trig::atan2;

    kernite_sinhf(x: f32) -> f32 = hyperbolic::sinh;
    kernite_sinh(x: f64) -> f64 = hyperbolic::sinh;
    kernite_coshf(x: f32) -> f32 = hyperbolic::cosh;
    kernite_cosh(x: f64) -> f64 = hyperbolic::cosh;
    kernite_tanhf(x: f32) -> f32 = hyperbolic::tanh_f32;
    kernite_tanh(x: f64) -> f64 = hyperbolic::tanh;
    kernite_asinhf(x: f32) -> f32 = hyperbolic::asinh;
    kernite_asinh(x: f64) -> f64 = hyperbolic::asinh;
    kernite_acoshf(x: f32) -> f32 = hyperbolic::acosh;
    kernite_acosh(x: f64) -> f64 = hyperbolic::acosh;
    kernite_atanhf(x: f32) -> f32 = hyperbolic::atanh;
    kernite_atanh(x: f64) -> f64 = hyperbolic::atanh;

    kernite_expf(x: f32) -> f32 = exp::exp_f32;
    kernite_exp(x: f64) -> f64 = exp::exp;
    kernite_exp2f(x: f32) -> f32 = exp::exp2_f32;
    kernite_exp2(x: f64) -> f64 = exp::exp2;
    kernite_exp10f(x: f32) -> f32 = exp::exp10;
    kernite_exp10(x: f64) -> f64 = exp::exp10;
    kernite_expm1f(x: f32) -> f32 = exp::expm1;
    kernite_expm1(x: f64) -> f64 = exp::expm1;

    kernite_logf(x: f32) -> f32 = log::log_f32;
    kernite_log(x: f64) -> f64 = log::log;
    kernite_log2f(x: f32) -> f32 = log::log2;
    kernite_log2(x: f64) -> f64 = log::log2;
    kernite_log10f(x: f32) -> f32 = log::log10;
    kernite_log10(x: f64) -> f64 = log::log10;
    kernite_log1pf(x: f32) -> f32 = log::log1p;
    kernite_log1p(x: f64) -> f64 = log::log1p;

    kernite_powf(x: f32, y: f32) -> f32 = pow::pow;
    kernite_pow(x: f64, y: f64) -> f64 = pow::pow;
    kernite_powif(x: f32, n: i32) -> f32 = pow::powi;
    kernite_powi(x: f64, n: i32) -> f64 = pow::powi;

    kernite_cbrtf(x: f32) -> f32 = roots::cbrt;
    kernite_cbrt(x: f64) -> f64 = roots::cbrt;
    kernite_hypotf(x: f32, y: f32) -> f32 = roots::hypot;
    kernite_hypot(x: f64, y: f64) -> f64 = roots::hypot;
    kernite_rsqrtf(x: f32) -> f32 = roots::rsqrt_f32;
    kernite_rsqrt(x: f64) -> f64 = roots::rsqrt_f64;

    kernite_erff(x: f32) -> f32 = erf::erf_f32;
    kernite_erf(x: f64) -> f64 = erf::erf_f64;
    kernite_erfcf(x: f32) -> f32 = erf::erfc;
    kernite_erfc(x: f64) -> f64 = erf::erfc;
    kernite_tgammaf(x: f32) -> f32 = gamma::tgamma_f32;
    kernite_tgamma(x: f64) -> f64 = gamma::tgamma_f64;
    kernite_lgammaf(x: f32) -> f32 = gamma::lgamma_f32;
    kernite_lgamma(x: f64) -> f64 = gamma::lgamma_f64;

    kernite_fmodf(x: f32, y: f32) -> f32 = basic::fmod;
    kernite_fmod(x: f64, y: f64) -> f64 = basic::fmod;
    kernite_fdimf(x: f32, y: f32) -> f32 = basic::fdim;
    kernite_fdim(x: f64, y: f64) -> f64 = basic::fdim;
    kernite_roundf(x: f32) -> f32 = basic::round;
    kernite_round(x: f64) -> f64 = basic::round;

    kernite_u128_to_f32(x: u128) -> f32 = casts::from_u128;
    kernite_f32_to_u128(x: f32) -> u128 = casts::to_u128;
    kernite_i128_to_f32(x: i128) -> f32 = casts::from_i128;
    kernite_f32_to_i128(x: f32) -> i128 = casts::to_i128;
    kernite_u128_to_f64(x: u128) -> f64 = casts::from_u128;
    kernite_f64_to_u128(x: f64) -> u128 = casts::to_u128;
    kernite_i128_to_f64(x: i128) -> f64 = casts::from_i128;
    kernite_f64_to_i128(x: f64) -> i128 = casts::to_i128;

    kernite_fast_sinf(x: f32) -> f32 = hardware::sin;
    kernite_fast_cosf(x: f32) -> f32 = hardware::cos;
    kernite_fast_tanf(x: f32) -> f32 = fast::tan;
    kernite_fast_expf(x: f32) -> f32 = fast::exp;
    kernite_fast_exp2f(x: f32) -> f32 = hardware::exp2;
    kernite_fast_exp10f(x: f32) -> f32 = fast::exp10;
    kernite_fast_logf(x: f32) -> f32 = fast::log;
    kernite_fast_log2f(x: f32) -> f32 = hardware::log2;
    kernite_fast_log10f(x: f32) -> f32 = fast::log10;
    kernite_fast_powf(x: f32, y: f32) -> f32 = fast::pow;
    kernite_fast_rsqrtf(x: f32) -> f32 = hardware::rsqrt;
}

/// Compares `n` bytes, and returns the difference of the first two that differ, or zero.
///
/// # Safety
///
/// `a` and `b` must each be valid for reading `n` bytes.
#[unsafe(no_mangle)]
pub unsafe fn kernite_memcmp(a: *const u8, b: *const u8, n: usize) -> i32 {
    for offset in 0..n {
        // SAFETY: `offset` is below `n`, and the caller vouches for `n` bytes of each.
        let (left, right) = unsafe { (*a.add(offset), *b.add(offset)) };
        if left != right {
            return i32::from(left) - i32::from(right);
        }
    }
    0
}
