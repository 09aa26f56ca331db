//! `wide`, and the x86 intrinsics that crates use without asking for them.

use std::arch::x86_64::*;
use std::array::from_fn;
use std::mem::transmute;

use kernite_tests::{conforms, map_on, on_every_device};
use wide::{f32x4, f32x8, f64x2, i8x16, i16x8, i32x4, i32x8, u8x16, u16x8, u32x4, u64x2};

use crate::float_arrays;

#[test]
fn wide_floats() {
    conforms(float_arrays::<8>(40), |values| {
        let (x, y) =
            (f32x8::from(values), f32x8::from(from_fn::<_, 8, _>(|i| values[7 - i] * 3.0)));
        let doubles = f64x2::from([values[0].into(), values[1].into()]);
        (
            [x * y + x / y, x.abs().sqrt(), x.max(y), x.simd_lt(y).select(x, y)]
                .map(f32x8::to_array),
            [y.round(), y.floor(), y.ceil(), x.sin(), x.exp(), y.abs().ln()].map(f32x8::to_array),
            [y.round_int(), y.trunc_int()].map(i32x8::to_array),
            (x.reduce_add(), x.simd_gt(y).to_bitmask(), (doubles * 9.0).round().cos().to_array()),
        )
    });
}

/// Pairs of 128 bits. Half of the lanes are at the edge of some type's range.
fn pairs() -> impl Iterator<Item = [[u64; 2]; 2]> {
    let mut random = kernite_tests::samples::arrays::<16>(120, 1 << 17).into_iter();
    std::iter::from_fn(move || {
        let edges = [0, 0x8000, 0xffff, 0x7fff, 0x80, 0xff, 0x7f80, 0x7ff0, 0x4f00, 0x41e0, 1];
        let lanes = random.next()?.map(|n| n as usize);
        let lanes = lanes.map(|n| if n >> 16 == 0 { n as u16 } else { edges[n % edges.len()] });
        // SAFETY: all bits are valid in both.
        Some(unsafe { transmute::<[u16; 16], [[u64; 2]; 2]>(lanes) })
    })
}

/// Gives 128 bits another type.
fn cast<T: kernite::Pod>(bits: impl kernite::Pod) -> T {
    assert_eq!(size_of_val(&bits), size_of::<T>());
    // SAFETY: the sizes are equal, and all bits are a valid `T`.
    unsafe { std::mem::transmute_copy(&bits) }
}

#[test]
fn wide_integers() {
    conforms(pairs(), |[a, b]| {
        let (x, y, count): (i16x8, i16x8, _) = (cast(a), cast(b), b[0] as u32 % 16);
        let (p, q, bytes): (i32x4, i32x4, u8x16) = (cast(a), cast(b), cast(a));
        let all: [[u64; 2]; 12] = [
            cast(x.saturating_add(y) >> count),
            cast(x.dot(y)),
            cast(x.mul_scale_round(y)),
            cast(cast::<u16x8>(a).max(cast(b)) << count),
            cast((p * q).abs() >> count),
            cast(cast::<u32x4>(a) >> count),
            cast(cast::<u64x2>(a) << count),
            cast(i16x8::from_i32x8_saturate(cast([p, q]))),
            cast(u8x16::narrow_i16x8(x, y)),
            cast(bytes.saturating_sub(cast(b)).min(cast(b))),
            cast(cast::<i8x16>(a).simd_gt(cast::<i8x16>(b)) + cast::<i8x16>(b).abs()),
            cast(p.round_float()),
        ];
        (all, cast::<i8x16>(a).to_bitmask(), x.reduce_add())
    });
}

#[test]
fn approximate_inverses_are_within_the_cpus_bound() {
    let inputs = [3.0, -7e10, 1e-20, 0.0, -0.0, 1e-40, 3e38, f32::INFINITY];
    let inverses =
        |x| [f32x4::splat(x).recip(), f32x4::splat(x).recip_sqrt()].map(|it| it.to_array()[2]);
    on_every_device(|device| {
        for (x, found) in inputs.into_iter().zip(map_on(device, &inputs, inverses)?) {
            for (found, expected) in found.into_iter().zip(inverses(x)) {
                let is_equal = format!("{found:?}") == format!("{expected:?}");
                assert!(is_equal || (found / expected - 1.0).abs() < 4e-4, "{found} for {x}");
            }
        }
        Ok(())
    });
}

/// The bits of each of the `results`.
macro_rules! bits {
    ($type:ty: $($result:expr),* $(,)?) => {{
        #[allow(clippy::missing_transmute_annotations, reason = "the results have several types")]
        [$(transmute::<_, $type>($result)),*]
    }};
}

#[test]
fn sse2_on_integers() {
    // SAFETY: every x86-64 has SSE2, and all bits are valid in a vector.
    conforms(pairs(), |[a, b]| unsafe {
        let [x, y, count]: [__m128i; 3] =
            transmute([a, b, [(b[0] % 70) << (b[1] % 9 / 8 * 32), b[1]]]);
        let (mut sum, mut difference) = (0, 0);
        let carries = [
            _addcarry_u64(b[1] as u8, a[0], b[0], &mut sum),
            _subborrow_u32(a[1] as u8, a[0] as u32, b[0] as u32, &mut difference),
        ];
        let vectors = bits!([u64; 2]:
            _mm_sll_epi16(x, count), _mm_sll_epi32(x, count), _mm_sll_epi64(x, count),
            _mm_srl_epi16(x, count), _mm_srl_epi32(x, count), _mm_srl_epi64(x, count),
            _mm_sra_epi16(x, count), _mm_sra_epi32(x, count), _mm_srli_si128::<3>(x),
            _mm_packs_epi16(x, y), _mm_packs_epi32(x, y), _mm_packus_epi16(x, y),
            _mm_madd_epi16(x, y), _mm_sad_epu8(x, y), _mm_avg_epu8(x, y), _mm_avg_epu16(x, y),
            _mm_mulhi_epi16(x, y), _mm_mulhi_epu16(x, y), _mm_mul_epu32(x, y),
            _mm_adds_epi8(x, y), _mm_subs_epu16(x, y), _mm_unpackhi_epi8(x, y),
        );
        (vectors, carries, sum, difference)
    });
}

#[test]
fn sse2_on_floats() {
    let edges = [f64::NAN, 0.0, -0.0, 2.5, -3.5, 2147483647.5, -2147483648.5, 1e19, -9e18];
    let inputs = edges.into_iter().flat_map(|a| edges.map(|b| (a, b)));
    // SAFETY: every x86-64 has SSE2, and all bits are valid in a vector.
    conforms(inputs, |(a, b)| unsafe {
        let (x, y) = (_mm_setr_pd(a, b), _mm_setr_pd(b, 1.0));
        let (p, q) = (_mm_setr_ps(a as f32, b as f32, 1.5, 7.0), _mm_set1_ps(b as f32));
        let masks_and_integers = bits!([u32; 4]:
            _mm_cmpnle_pd(x, y), _mm_cmpord_pd(x, y), _mm_cmpneq_ps(p, q), _mm_cmple_ps(p, q),
            _mm_cvtpd_epi32(x), _mm_cvttpd_epi32(x), _mm_cvtps_epi32(p), _mm_cvttps_epi32(p),
            _mm_cmplt_ss(_mm_set_ss(b as f32), p), _mm_cmpnlt_sd(y, x),
        );
        let tests = [
            [_mm_comieq_sd(x, y), _mm_comineq_sd(x, y), _mm_ucomilt_sd(x, y), _mm_comige_sd(x, y)],
            [
                _mm_ucomieq_ss(p, q),
                _mm_comile_ss(p, q),
                _mm_comigt_ss(p, q),
                _mm_movemask_ps(p) >> 2,
            ],
            [_mm_cvtsd_si32(x), _mm_cvttsd_si32(x), _mm_cvtss_si32(p), _mm_cvttss_si32(p)],
        ];
        (
            (masks_and_integers, tests, _mm_cvtsd_si64(x), _mm_cvttss_si64(p)),
            bits!([f64; 2]: _mm_min_pd(x, y), _mm_max_sd(x, y)),
            bits!([f32; 4]: _mm_max_ps(p, q), _mm_min_ss(p, q), _mm_cvtsd_ss(p, y)),
        )
    });
}

#[test]
#[ignore = "needs a GPU, and a CPU with AVX2"]
fn the_wider_forms() {
    assert!(is_x86_feature_detected!("avx2"));
    // SAFETY: the CPU has AVX2, and all bits are valid in a vector.
    conforms(pairs(), |[a, b]| unsafe {
        let [x, y]: [__m256i; 2] = transmute([a, b, b, [!a[1], a[0]]]);
        let (floats, count) = (_mm256_cvtepi32_ps(x), _mm_cvtsi32_si128(b[0] as i32 & 31));
        let small = _mm256_mul_ps(floats, _mm256_set1_ps(1.0 / 65536.0));
        bits!([u64; 4]:
            _mm256_packs_epi16(x, y), _mm256_packus_epi32(x, y), _mm256_sad_epu8(x, y),
            _mm256_madd_epi16(x, y), _mm256_sra_epi16(x, count), _mm256_cvtps_epi32(small),
            _mm256_cmp_ps::<_CMP_NGE_UQ>(floats, small), _mm256_round_ps::<9>(small),
            _mm256_round_ps::<4>(small), _mm256_min_ps(floats, small),
        )
    });
}
