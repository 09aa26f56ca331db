//! The functions of `f32` and `f64` that CUDA has and stable Rust lacks. The host can call them too.
//!
//! They are not methods, because `std` reserves some of the names. The manual has their errors.
//!
//! ```
//! use kernite::maths;
//!
//! fn normal_cdf(x: f64) -> f64 {
//!     0.5 * maths::erfc(-x * std::f64::consts::FRAC_1_SQRT_2)
//! }
//! # assert_eq!(normal_cdf(0.0), 0.5);
//! ```

use super::native::named;
use crate::target::{self, Target};

/// `f32` or `f64`. The trait is sealed.
#[diagnostic::on_unimplemented(message = "`{Self}` is neither `f32` nor `f64`")]
pub trait Float: sealed::Functions {}

/// Each row has the C library's functions for the two types, or else the host's `f64` function.
macro_rules! functions {
    ($($(#[$doc:meta])* $name:ident: $source:tt;)*) => {
        $(
            $(#[$doc])*
            #[inline(always)]
            pub fn $name<F: Float>(x: F) -> F {
                F::$name(sealed::Private, x)
            }
        )*

        mod sealed {
            /// Keeps these out of the way of users' methods with the same names.
            pub struct Private;

            pub trait Functions: Copy {
                $(fn $name(_: Private, x: Self) -> Self;)*
            }
        }

        impl sealed::Functions for f32 {
            $(function!($name f32 $source);)*
        }

        impl sealed::Functions for f64 {
            $(function!($name f64 $source);)*
        }
    };
}

macro_rules! function {
    ($name:ident f32 [$single:ident, $double:ident]) => { function!($name f32 = c::$single); };
    ($name:ident f64 [$single:ident, $double:ident]) => { function!($name f64 = c::$double); };
    ($name:ident $type:ident = $function:path) => {
        #[inline(always)]
        fn $name(_: sealed::Private, x: $type) -> $type {
            $function(x)
        }
    };
    ($name:ident $type:ident ($host:path)) => {
        #[inline(always)]
        fn $name(_: sealed::Private, x: $type) -> $type {
            // The code generator replaces this with the builtin that is named after its parent.
            #[inline]
            fn __kernite_builtin(x: $type) -> $type {
                $host(x.into()) as $type
            }
            // rustc does not inline through a function pointer, but hands LLVM a direct call.
            const OPAQUE: fn($type) -> $type = __kernite_builtin;
            OPAQUE(x)
        }
    };
}

impl Float for f32 {}
impl Float for f64 {}

functions! {
    /// The error function.
    erf: [erff, erf];
    /// `1 - erf(x)`, which keeps its precision for a large `x`.
    erfc: [erfcf, erfc];
    /// The gamma function, `Γ(x)`, which is `(x - 1)!` for a positive integer.
    tgamma: [tgammaf, tgamma];
    /// `ln |Γ(x)|`.
    lgamma: (host::lgamma);
    /// `sin(πx)`, which is exact at multiples of one half, and accurate for any `x`.
    sinpi: (host::sinpi);
    /// `cos(πx)`, likewise.
    cospi: (host::cospi);
    /// `1 / √x`, which on a GPU is much faster than a root and a division.
    rsqrt: (host::rsqrt);
}

/// `tanh(x)` with a relative error of up to 2⁻¹¹, for activations. From `sm_75` on it is one instruction.
#[inline(always)]
pub fn rough_tanh(x: f32) -> f32 {
    match target::current() {
        // SAFETY: the operation takes any number.
        Target::Nvidia(75..) => unsafe { named!("pure.rough_tanh", x) },
        _ => x.tanh(),
    }
}

mod c {
    // SAFETY: the C library's functions of these names take any number.
    unsafe extern "C" {
        pub safe fn erff(x: f32) -> f32;
        pub safe fn erf(x: f64) -> f64;
        pub safe fn erfcf(x: f32) -> f32;
        pub safe fn erfc(x: f64) -> f64;
        pub safe fn tgammaf(x: f32) -> f32;
        pub safe fn tgamma(x: f64) -> f64;
        pub safe fn lgamma_r(x: f64, sign: &mut core::ffi::c_int) -> f64;
    }
}

mod host {
    use core::f64::consts::PI;

    /// C's own `lgamma` writes to a static.
    #[inline]
    pub fn lgamma(x: f64) -> f64 {
        super::c::lgamma_r(x, &mut 0)
    }

    #[inline]
    pub fn sinpi(x: f64) -> f64 {
        let sine = shifted_sine(x, 0);
        if sine == 0.0 { sine.copysign(x) } else { sine }
    }

    #[inline]
    pub fn cospi(x: f64) -> f64 {
        // Adding zero makes a zero positive.
        shifted_sine(x, 1) + 0.0
    }

    #[inline]
    pub fn rsqrt(x: f64) -> f64 {
        x.sqrt().recip()
    }

    /// `sin(πx + quarters * π/2)`. Taking the nearest quarter turn out of `x` is exact.
    #[inline]
    fn shifted_sine(x: f64, quarters: i32) -> f64 {
        let halves = x % 2.0 * 2.0;
        let nearest = halves.round();
        let (angle, quadrant) = ((halves - nearest) * 0.5 * PI, nearest as i32 + quarters);
        let value = if quadrant & 1 == 0 { angle.sin() } else { angle.cos() };
        if quadrant & 2 == 0 { value } else { -value }
    }
}
