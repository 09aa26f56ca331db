//! The functions that Rust lacks, operations on bytes, and the operands of assembly.

use kernite::target::{self, Target};
use kernite::{amdgpu, bytes, maths, ptx};
use kernite_tests::samples::{special_f32, special_f64};
use kernite_tests::{conforms, map_on, on_every_device};

use crate::{assert_ptx_has, sm_90_ptx};

fn all<F: maths::Float>(x: F) -> [F; 7] {
    use maths::*;
    [erf(x), erfc(x), tgamma(x), lgamma(x), sinpi(x), cospi(x), rsqrt(x)]
}

#[test]
fn the_hosts_functions_have_their_known_values() {
    use std::f64::consts::{FRAC_1_SQRT_2, PI, SQRT_2};
    let (erf, root) = (0.520_499_877_813_046_5, PI.sqrt());
    for (found, known) in
        all(0.5).into_iter().zip([erf, 1.0 - erf, root, root.ln(), 1.0, 0.0, SQRT_2])
    {
        assert!((found - known).abs() <= known * 1e-15, "{found} is not {known}");
    }
    assert!((maths::sinpi(1e15 + 1.25) + FRAC_1_SQRT_2).abs() < 2e-16);
    assert!((maths::cospi(-1e6_f32 - 0.75) + FRAC_1_SQRT_2 as f32).abs() < 1e-7);
}

macro_rules! agreement_test {
    ($name:ident, $float:ty, $special:ident, $instruction:literal) => {
        #[test]
        fn $name() {
            let spread = (-600..600).map(|n| <$float>::from(n as i16) * 0.0625 + 0.013);
            let inputs = Vec::from_iter($special().into_iter().chain(spread).chain([-3.0, 2.5]));
            on_every_device(|device| {
                for (&x, results) in inputs.iter().zip(map_on(device, &inputs, |x| all(x))?) {
                    for (n, (found, host)) in results.into_iter().zip(all(x)).enumerate() {
                        // Among the zeros of `lgamma` the error is absolute.
                        let least = if n == 3 && x < -2.0 { 8.0 } else { <$float>::MIN_POSITIVE };
                        let is_near = host != 0.0
                            && host.is_finite()
                            && (found - host).abs()
                                <= 8.0 * <$float>::EPSILON * host.abs().max(least);
                        let is_same = format!("{found:?}") == format!("{host:?}");
                        assert!(
                            is_near || is_same,
                            "function {n} of {x:e}: {found:e}, not {host:e}"
                        );
                    }
                }
                Ok(())
            });
            assert_ptx_has(stringify!($name), &[$instruction]);
        }
    };
}

agreement_test!(single_functions_agree_with_the_host, f32, special_f32, "rsqrt.approx.ftz.f32");
agreement_test!(double_functions_agree_with_the_host, f64, special_f64, "rsqrt.approx.ftz.f64");

#[test]
fn a_rough_tanh_has_eleven_bits() {
    let inputs = Vec::from_iter((-300..300).map(|n| (n as f32 / 100.0).powi(3)));
    on_every_device(|device| {
        for (x, found) in inputs.iter().zip(map_on(device, &inputs, maths::rough_tanh)?) {
            assert!((found - x.tanh()).abs() <= x.tanh().abs() / 2048.0, "{found} for {x}");
        }
        Ok(())
    });
}

#[test]
fn bytes_are_multiplied_and_permuted() {
    let mut random = fastrand::Rng::with_seed(1);
    let edges = [[u32::MAX; 3], [0x8080_8080, 0x8080_8080, 0x7fff_ffff]];
    let inputs = Vec::from_iter((0..200).map(|_| [(); 3].map(|()| random.u32(..))).chain(edges));
    on_every_device(|device| {
        let results = map_on(device, &inputs, |[a, b, c]: [u32; 3]| {
            let sums = (bytes::dot_u8(a, b, c), bytes::dot_i8(a, b, c.cast_signed()));
            (sums, bytes::permute(a, b, c), bytes::permute(a, b, 0x4703))
        })?;
        for (&[a, b, c], result) in inputs.iter().zip(results) {
            let (a, b) = (a.to_le_bytes(), b.to_le_bytes());
            let dot = |widen: fn(u8) -> i64| {
                (0..4).map(|n| widen(a[n]) * widen(b[n])).sum::<i64>() + i64::from(c)
            };
            let sums = (dot(i64::from) as u32, dot(|byte| byte.cast_signed().into()) as i32);
            let picked = [0, 4, 8, 12].map(|shift| [a, b].concat()[(c >> shift) as usize % 8]);
            let fixed = [a[3], a[0], b[3], b[0]];
            assert_eq!(result, (sums, u32::from_le_bytes(picked), u32::from_le_bytes(fixed)));
        }
        Ok(())
    });
    assert_ptx_has("bytes_are_multiplied", &["dp4a.u32.u32", "dp4a.s32.s32", "prmt.b32"]);
}

#[test]
fn assembly_reads_and_writes_an_operand() {
    conforms([(5, 7), (u32::MAX, 2)], |(first, step): (u32, u32)| {
        // Two operands with one value must still have two registers.
        let (mut sum, mut shorts) = (first, [1_u16, 2, 3]);
        // SAFETY: these instructions touch only their operands.
        let old: u32 = unsafe {
            match target::current() {
                Target::Nvidia(_) => ptx!(
                    "add.u32 $2, $2, $1; add.u32 ${2}, $2, $6; mov.u32 $0, $6; add.u16 $4, $4, $5;",
                    step,
                    &mut sum,
                    &mut shorts,
                    first
                ),
                Target::Amd(0x900..0x1000) => amdgpu!(
                    "v_add_u32 $2, $2, $1\nv_add_u32 $2, $2, $6\nv_mov_b32 $0, $6\nv_add_u16 $4, $4, $5",
                    step,
                    &mut sum,
                    &mut shorts,
                    first
                ),
                _ => {
                    (sum, shorts[1]) = (sum.wrapping_add(step).wrapping_add(first), 5);
                    first
                }
            }
        };
        (old, sum, shorts)
    });
}

#[test]
fn assembly_takes_arrays_of_hundreds_of_registers() {
    conforms([1.5, -4.0], |x: f32| {
        let mut sums = [[x; 4]; 32];
        sums[0][0] = 9.0;
        let (pair, wide): ([u32; 2], f64) = if let Target::Nvidia(_) = target::current() {
            // SAFETY: these instructions touch only their operands.
            unsafe {
                ptx!(
                    "mov.b64 {$0..2}, $131; mov.b64 $2, {$0..2}; add.f32 $130, $130, $3;",
                    &mut sums,
                    1_u64 << 62
                )
            }
        } else {
            sums[31][3] += sums[0][0];
            ([0, 1 << 30], 2.0)
        };
        (pair, wide, sums[0], sums[31])
    });
    assert!(sm_90_ptx("assembly_takes_arrays").iter().all(|ptx| !ptx.contains(".local")));
}
