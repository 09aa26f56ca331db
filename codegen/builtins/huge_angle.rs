//! Payne and Hanek's reduction of angles too large for floating-point arithmetic.
//!
//! `x * 2/π` is needed only modulo four, so of all the bits of `2/π` only a window matters: those
//! before it add multiples of four, and those after it add too little to see.

use super::float::Float;

/// The bits of `2/π`, most significant first. The binary point follows the first word.
static TWO_OVER_PI: [u64; 20] = [
    0x0000_0000_0000_0000,
    0xa2f9_836e_4e44_1529,
    0xfc27_57d1_f534_ddc0,
    0xdb62_9599_3c43_9041,
    0xfe51_63ab_debb_c561,
    0xb724_6e3a_424d_d2e0,
    0x0649_2eea_09d1_921c,
    0xfe1d_eb1c_b129_a73e,
    0xe882_35f5_2ebb_4484,
    0xe99c_7026_b45f_7e41,
    0x3991_d639_8353_39f4,
    0x9c84_5f8b_bdf9_283b,
    0x1ff8_97ff_de05_980f,
    0xef2f_118b_5a0a_6d1f,
    0x6d36_7ecf_27cb_09b7,
    0x4f46_3f66_9e5f_ea2d,
    0x7527_bac7_ebe5_f17b,
    0x3d07_39f7_8a52_92ea,
    0x6bfb_5fb1_1f8d_5d08,
    0x5603_3046_fc7b_6bab,
];

/// `π/4 * 2⁶⁴`.
const QUARTER_PI: u64 = 0xc90f_daa2_2168_c235;

/// An angle of at most `π/4`, and the number of quarter turns from it to `x`, modulo four.
///
/// `|x|` must be at least one. The angle is NaN if `x` is not finite.
#[cold]
#[inline(never)]
pub fn reduce<F: Float>(x: F) -> (F, i32) {
    if !x.is_finite() {
        return (F::NAN, 0);
    }
    let turns = quarter_turns(x.significand(), x.abs().exponent() - F::FRACTION_BITS);
    // Read as signed, the fraction is the distance from the nearest whole number.
    let fraction = (turns << 2) as i128;
    let quadrant = (turns >> 126) as i32 + i32::from(fraction < 0);
    let magnitude: F = to_radians(fraction.unsigned_abs());
    let angle = if fraction < 0 { -magnitude } else { magnitude };
    if x.is_sign_negative() { (-angle, -quadrant) } else { (angle, quadrant) }
}

/// `significand * 2^exponent * 2/π` modulo four, with 126 bits after the binary point.
///
/// No `f64` is within `2⁻⁶²` of a whole number of quarter turns, so 64 of them are significant.
fn quarter_turns(significand: u64, exponent: i32) -> u128 {
    // The window starts at the bit that the exponent moves to the twos place.
    let start = (exponent + 62) as usize;
    // No exponent exceeds the limit, which only removes the bounds checks.
    let first_word = (start / 64).min(TWO_OVER_PI.len() - 4);
    let partial_product = |word: usize| {
        let (high, low) = (TWO_OVER_PI[first_word + word], TWO_OVER_PI[first_word + word + 1]);
        let window = high << (start % 64) | low >> 1 >> (63 - start % 64);
        u128::from(significand) * u128::from(window)
    };
    (partial_product(0) << 64)
        .wrapping_add(partial_product(1))
        .wrapping_add(partial_product(2) >> 64)
}

/// `fraction * 2⁻¹²⁸` quarter turns in radians.
fn to_radians<F: Float>(fraction: u128) -> F {
    let zeros = ((fraction >> 64) as u64).leading_zeros();
    let leading = (fraction << zeros >> 64) as u64;
    let radians = (u128::from(leading) * u128::from(QUARTER_PI)) >> 64;
    F::from_u64(radians as u64) * F::power_of_two(-63 - zeros as i32)
}
