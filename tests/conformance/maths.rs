//! The transcendental methods of `f32` and `f64`, against the bounds in `docs/maths.md`.
//!
//! The reference is `pxfm`, which rounds correctly. `--nocapture` shows the largest errors, and
//! `KERNITE_MATHS_SAMPLES` sets the number of arguments.

use std::fmt::Debug;

use kernite::{DeviceCopy, DeviceKind, Disjoint, kernel};
use kernite_tests::samples::{self, pairs};
use kernite_tests::{Case, embedded_ptx, map_on, on_every_device};

trait Float: DeviceCopy + Debug {
    /// How many floats lie between the two, or `u64::MAX` if a NaN, a sign or an infinity differs.
    fn ulps_from(self, other: Self) -> u64;
}

macro_rules! float {
    ($($float:ident)*) => {$(
        impl Float for $float {
            fn ulps_from(self, other: Self) -> u64 {
                if self.is_nan() && other.is_nan() {
                    return 0;
                }
                let kind = |x: Self| (x.is_nan(), x.is_infinite(), x.is_sign_negative());
                let distance = self.to_bits().abs_diff(other.to_bits());
                if kind(self) == kind(other) { distance.into() } else { u64::MAX }
            }
        }
    )*};
}

float!(f32 f64);

/// A function's name, its bound in ulps, and its correctly rounded result.
type Expectation<I, F> = (&'static str, u64, fn(I) -> F);

fn check<I: DeviceCopy + Debug, F: Float, const N: usize>(
    inputs: &[I],
    functions: impl Case<I, [F; N]>,
    expectations: [Expectation<I, F>; N],
) {
    on_every_device(|device| {
        let (results, mut failures) = (map_on(device, inputs, functions)?, Vec::new());
        for (n, (name, bound, reference)) in expectations.into_iter().enumerate() {
            // The CPU device calls the host's own functions.
            let is_host = device.kind() == DeviceKind::Cpu;
            let expected = |input| if is_host { functions(input)[n] } else { reference(input) };
            let cases = inputs.iter().zip(&results).map(|(&x, all)| (x, all[n], expected(x)));
            let worst = cases.max_by_key(|&(_, result, expected)| result.ulps_from(expected));
            let (input, result, expected) = worst.unwrap();
            let ulps = result.ulps_from(expected);
            eprintln!("{name}: {ulps} ulps at {input:?}: {result:?} for {expected:?}");
            if ulps > if is_host { 0 } else { bound } {
                failures.push(name);
            }
        }
        assert!(failures.is_empty(), "past their bounds: {failures:?}");
        Ok(())
    });
}

fn sample_count() -> usize {
    std::env::var("KERNITE_MATHS_SAMPLES").map_or(2000, |count| count.parse().unwrap())
}

/// Each row is a method, its bounds for `f32` and `f64`, and its reference.
macro_rules! unary_tests {
    ($($test:ident { $($method:ident $single:literal $double:literal $reference:path,)* })*) => {$(
        mod $test {
            use super::*;

            #[test]
            fn single() {
                check(
                    &[samples::special_f32(), samples::spread_f32(sample_count())].concat(),
                    |x: f32| [$(x.$method()),*],
                    [$((stringify!($method), $single, |x| $reference(x.into()) as f32)),*],
                );
            }

            #[test]
            fn double() {
                check(
                    &[samples::special_f64(), samples::spread_f64(sample_count())].concat(),
                    |x: f64| [$(x.$method()),*],
                    [$((stringify!($method), $double, $reference)),*],
                );
            }
        }
    )*};
}

unary_tests! {
    trigonometric {
        sin 2 2 pxfm::f_sin,
        cos 2 2 pxfm::f_cos,
        tan 4 2 pxfm::f_tan,
        asin 2 2 pxfm::f_asin,
        acos 2 2 pxfm::f_acos,
        atan 2 2 pxfm::f_atan,
    }
    exponential {
        exp 2 1 pxfm::f_exp,
        exp2 2 1 pxfm::f_exp2,
        exp_m1 1 1 pxfm::f_expm1,
        sinh 3 2 pxfm::f_sinh,
        cosh 2 1 pxfm::f_cosh,
        tanh 2 1 pxfm::f_tanh,
    }
    logarithmic {
        ln 1 1 pxfm::f_log,
        log2 1 1 pxfm::f_log2,
        log10 2 1 pxfm::f_log10,
        ln_1p 1 1 pxfm::f_log1p,
        cbrt 1 1 pxfm::f_cbrt,
    }
}

macro_rules! other_tests {
    ($module:ident, $float:ident, $special:ident, $spread:ident, $bounds:expr) => {
        #[allow(clippy::unnecessary_cast, clippy::useless_conversion)]
        mod $module {
            use super::*;

            #[test]
            fn of_two_arguments() {
                let spread = samples::$spread(sample_count() + 2);
                let mixed =
                    spread.windows(3).flat_map(|near| [(near[0], near[1]), (near[0], near[2])]);
                let inputs = Vec::from_iter(pairs(samples::$special()).into_iter().chain(mixed));
                let [powf, atan2, hypot] = $bounds;
                check(
                    &inputs,
                    |(x, y): ($float, $float)| [x.powf(y), x.atan2(y), x.hypot(y)],
                    [
                        ("powf", powf, |(x, y)| pxfm::f_pow(x.into(), y.into()) as $float),
                        ("atan2", atan2, |(x, y)| pxfm::f_atan2(x.into(), y.into()) as $float),
                        ("hypot", hypot, |(x, y)| pxfm::f_hypot(x.into(), y.into()) as $float),
                    ],
                );
            }

            // `std` builds these from the others, so the host's formula is the reference.
            #[test]
            fn that_are_formulas() {
                check(
                    &[samples::$special(), samples::$spread(sample_count())].concat(),
                    |x: $float| {
                        let (sin, cos) = x.sin_cos();
                        [x.asinh(), x.acosh(), x.atanh(), x.log(3.5), sin, cos]
                    },
                    [
                        ("asinh", 3, $float::asinh),
                        ("acosh", 3, $float::acosh),
                        ("atanh", 2, $float::atanh),
                        // A quotient of two logarithms: each ulp of theirs can be two of its own.
                        ("log", 5, |x| x.log(3.5)),
                        ("sin_cos.0", 2, |x| pxfm::f_sin(x.into()) as $float),
                        ("sin_cos.1", 2, |x| pxfm::f_cos(x.into()) as $float),
                    ],
                );
            }

            // LLVM turns these into other functions.
            #[test]
            fn powers_with_a_constant() {
                check(
                    &[samples::$special(), samples::$spread(sample_count())].concat(),
                    |x: $float| {
                        [x.powf(0.5), x.powf(-1.0), $float::powf(2.0, x), $float::powf(10.0, x)]
                    },
                    [
                        ("x^0.5", $bounds[0], |x| pxfm::f_pow(x.into(), 0.5) as $float),
                        ("x^-1", $bounds[0], |x| pxfm::f_pow(x.into(), -1.0) as $float),
                        ("2^x", $bounds[0], |x| pxfm::f_pow(2.0, x.into()) as $float),
                        ("10^x", $bounds[0], |x| pxfm::f_pow(10.0, x.into()) as $float),
                    ],
                );
            }
        }
    };
}

other_tests!(single, f32, special_f32, spread_f32, [4, 3, 3]);
other_tests!(double, f64, special_f64, spread_f64, [2, 2, 2]);

#[test]
fn the_common_f32_functions_need_no_f64_no_stack_and_no_library() {
    #[kernel]
    fn common(values: Disjoint<[f32; 5]>) {
        for (_, all) in values {
            let [x, y, ..] = *all;
            *all = [x.sin(), y.cos(), x.exp(), x.ln(), x.powf(y)];
        }
    }

    for ptx in embedded_ptx("::common") {
        for unwanted in [".f64", ".local", ".extern .func"] {
            assert!(!ptx.contains(unwanted), "`{unwanted}` is in {ptx}");
        }
    }
}
