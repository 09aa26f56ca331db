//! The functions that must give the host's bits.

use std::hint::black_box;

use crate::builtins::*;
use crate::real::Real;
use crate::samples::{self, Samples};

/// Every pair of special values, then random pairs.
fn pairs<F: Real>() -> Vec<(F, F)> {
    let values = F::special_values();
    let mut samples = Samples::default();
    let special = values.iter().flat_map(|&x| values.iter().map(move |&y| (x, y)));
    special.chain((0..samples::count()).map(|_| samples.pair())).collect()
}

#[track_caller]
fn assert_identical<F: Real>(library: impl Fn(F, F) -> F, host: impl Fn(F, F) -> F) {
    for (x, y) in pairs() {
        let (result, expected) = (library(x, y), host(x, y));
        assert!(result.is_identical(expected), "({x:e}, {y:e}) gives {result:e}, not {expected:e}");
    }
}

#[test]
fn fmod_is_the_remainder() {
    assert_identical(kernite_fmodf, |x, y| x % y);
    assert_identical(kernite_fmod, |x, y| x % y);
}

#[test]
fn fmod_is_right_where_the_quotient_rounds_to_an_integer() {
    for n in [3_u32, 10, 1000, 8_388_607, 16_777_215, u32::MAX] {
        for steps in -1..=1 {
            let single = |y: f32| (y * n as f32).step(steps);
            let double = |y: f64| (y * f64::from(n)).step(steps);
            assert_identical(|_, y| kernite_fmodf(single(y), y), |_, y| single(y) % y);
            assert_identical(|_, y| kernite_fmod(double(y), y), |_, y| double(y) % y);
        }
    }
}

#[test]
#[expect(deprecated, reason = "`abs_sub` is how Rust reaches `fdim`")]
fn fdim_is_the_positive_difference() {
    assert_identical(kernite_fdimf, f32::abs_sub);
    assert_identical(kernite_fdim, f64::abs_sub);
}

#[test]
fn round_takes_ties_away_from_zero() {
    assert_identical(|x, _| kernite_roundf(x), |x, _| x.round());
    assert_identical(|x, _| kernite_round(x), |x, _| x.round());
    let single_tie = |x: f32| x.trunc() + 0.5;
    let double_tie = |x: f64| x.trunc() + 0.5;
    assert_identical(|x, _| kernite_roundf(single_tie(x)), |x, _| single_tie(x).round());
    assert_identical(|x, _| kernite_round(double_tie(x)), |x, _| double_tie(x).round());
}

#[test]
#[cfg_attr(target_env = "msvc", ignore = "`powi` calls `pow` there, not compiler-rt")]
fn powi_rounds_as_compiler_rt_does() {
    for n in [0, 1, -1, 2, -2, 3, 7, -13, 100, -149, 1023, -1074, 1_234_567, i32::MAX, i32::MIN] {
        // A constant exponent would let the optimiser choose its own order of multiplication.
        assert_identical(|x, _| kernite_powif(x, n), |x, _| x.powi(black_box(n)));
        assert_identical(|x, _| kernite_powi(x, n), |x, _| x.powi(black_box(n)));
    }
}

#[test]
fn wide_integers_round_to_the_nearest_float() {
    // Two set bits make every tie, and one more or less breaks it in the lowest place.
    let ties = (0..128).flat_map(|high| (0..=high).map(move |low| 1_u128 << high | 1 << low));
    let ties = ties.flat_map(|x| [x, x - 1, x + 1, x.wrapping_mul(3), !x]);
    let mut samples = Samples::default();
    let random = (0..samples::count()).map(|_| {
        (u128::from(samples.bits()) << 64 | u128::from(samples.bits())) >> samples.below(128)
    });
    for x in ties.chain(random).chain([u128::MAX]) {
        assert_eq!(kernite_u128_to_f32(x).to_bits(), (x as f32).to_bits(), "{x:#x}");
        assert_eq!(kernite_u128_to_f64(x).to_bits(), (x as f64).to_bits(), "{x:#x}");
        for x in [x as i128, (x as i128).wrapping_neg()] {
            assert_eq!(kernite_i128_to_f32(x).to_bits(), (x as f32).to_bits(), "{x}");
            assert_eq!(kernite_i128_to_f64(x).to_bits(), (x as f64).to_bits(), "{x}");
        }
    }
}

/// Each power of two that matters to a 128-bit integer, its neighbours, and the usual arguments.
fn cast_arguments<F: Real>() -> impl Iterator<Item = F> {
    let powers = (-2..=129).map(|n| f64::from(n).exp2()).flat_map(|x| [x, -x]);
    let edges = powers.flat_map(|x| [-1, 0, 1].map(|steps| F::nearest(x).step(steps)));
    edges.chain(pairs().into_iter().map(|(x, _)| x))
}

#[test]
fn floats_truncate_and_saturate_to_wide_integers() {
    for x in cast_arguments() {
        assert_eq!(kernite_f32_to_u128(x), x as u128, "{x:e}");
        assert_eq!(kernite_f32_to_i128(x), x as i128, "{x:e}");
    }
    for x in cast_arguments() {
        assert_eq!(kernite_f64_to_u128(x), x as u128, "{x:e}");
        assert_eq!(kernite_f64_to_i128(x), x as i128, "{x:e}");
    }
}

#[test]
fn memcmp_orders_by_the_first_unsigned_difference() {
    let arrays: [[u8; 3]; 5] = [[0, 0, 0], [0, 0, 1], [0, 255, 0], [127, 9, 9], [128, 0, 0]];
    for a in &arrays {
        for b in &arrays {
            for n in 0..=3 {
                // SAFETY: both arrays have at least `n` bytes.
                let order = unsafe { kernite_memcmp(a.as_ptr(), b.as_ptr(), n) };
                assert_eq!(order.cmp(&0), a[..n].cmp(&b[..n]), "{a:?} and {b:?} to {n}");
            }
        }
    }
}
