//! 16-bit floats.

use half::{bf16, f16};
use kernite::HalfPair;
use kernite_tests::conforms;

use crate::assert_ptx_has;

fn seeded<T>(make: impl Fn(&mut fastrand::Rng) -> T) -> Vec<T> {
    let mut random = fastrand::Rng::with_seed(16);
    (0..1500).map(|_| make(&mut random)).collect()
}

#[test]
fn conversions_round_as_on_the_host() {
    let edges = [65504.0, 65519.9, 65520.0, 2.98e-8, 2.99e-8, 1.0 + 1.0 / 2048.0, -0.0, f32::NAN];
    let floats = seeded(|random| f32::from_bits(random.u32(..) & 0xcfff_f000 | 0x2000_0000));
    conforms(floats.into_iter().chain(edges), |x: f32| (f16::from_f32(x), bf16::from_f32(x)));
    conforms(seeded(|random| f16::from_bits(random.u16(..))), |x: f16| (x.to_f32(), x * x + x));
    let all = crate::sm_90_ptx("conversions_round_as_on_the_host").concat();
    for instruction in ["cvt.rn.f16.f32", "cvt.rn.bf16.f32", "cvt.f32.f16", "mul.rn.f16"] {
        assert!(all.contains(instruction), "`{instruction}` is not in:\n{all}");
    }
}

#[test]
fn a_product_keeps_the_sign_of_its_zero() {
    let factors = [(-1.0, 0.0), (-0.0, 3.0), (-0.0, -0.0), (1e-30, -1e-30), (1.5, -2.0)];
    conforms(factors, |(a, b): (f32, f32)| f16::from_f32(a * b));
}

macro_rules! pair_test {
    ($name:ident, $half:ty, $instruction:literal) => {
        #[test]
        fn $name() {
            let pair = |random: &mut fastrand::Rng| {
                HalfPair([(); 2].map(|()| <$half>::from_bits(random.u16(..))))
            };
            conforms(
                seeded(|random| [pair(random), pair(random), pair(random)]),
                |[a, b, c]: [HalfPair<$half>; 3]| [a.mul_add(b, c), a + b, a - c, b * c, -a],
            );
            assert_ptx_has(stringify!($name), &[$instruction]);
        }
    };
}

pair_test!(pairs_of_f16, f16, "fma.rn.f16x2");
pair_test!(pairs_of_bf16, bf16, "fma.rn.bf16x2");

#[test]
fn a_fused_pair_rounds_once() {
    // The product is halfway between two values, and only the tiny term says which is nearer.
    let [a, b, tiny] = [1.0 + 1.0 / 16.0, 1.0 + 1.0 / 16.0, 1e-30].map(bf16::from_f32);
    let sum = HalfPair([a; 2]).mul_add(HalfPair([b; 2]), HalfPair([tiny, -tiny]));
    assert_eq!(sum.0.map(bf16::to_f32), [1.125 + 1.0 / 128.0, 1.125]);
}
