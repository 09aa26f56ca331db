//! What LLVM's AMDGPU back end gets wrong unless `codegen/src/target/amd` works round it.

use kernite_tests::conforms;
use kernite_tests::samples::{arrays, integers, pairs};

/// Dividends just short of a multiple of the divisor and of 2²², 2²³ or 2²⁴, and the extremes.
fn near_multiples() -> Vec<(u32, u32)> {
    let divisors = (1..48).chain([255, 3001, 65_537, 0x3f_fffd, 0x7f_fffd, 0xff_fffd]);
    let below = |b: u32| [22, 23, 24].map(|bits| ((((1 << bits) - 1) / b * b).wrapping_sub(1), b));
    divisors.flat_map(below).chain(pairs([1, 0x7f_ffff, 0x80_0000, 0xff_ffff, !0])).collect()
}

/// Words at the edges, with every byte's sign both ways.
fn words() -> Vec<u32> {
    let edges = integers(32).into_iter().map(|n| n as u32);
    edges.chain([0x80ff_7f01, 0x7f80_01ff, 0x00ff_ffff]).collect()
}

#[test]
fn narrow_unsigned_divisions() {
    conforms(near_multiples(), |(a, b)| {
        let (x, y) = (a & 0xff_ffff, (b & 0xff_ffff).max(1));
        let masked = [x / y, (a & 0x7f_ffff) % y, (a & 0x3f_ffff) / y];
        let shifted = (a.rotate_left(8) >> 8) % (b >> 8 | 1);
        let limited = a.min(16_000_000) / b.clamp(1, 100);
        let packed = u32::from_le_bytes([a as u8, (a >> 8) as u8, (a >> 16) as u8, 0]);
        let guarded = if a < 1 << 24 && (1..1 << 24).contains(&b) { a % b } else { 0 };
        (masked, shifted, limited, packed.checked_div(u32::from(b as u8)), guarded)
    });
}

#[test]
fn narrow_divisions_in_wide_types() {
    conforms(near_multiples().into_iter().map(|(a, b)| (u64::from(a), u64::from(b))), |(a, b)| {
        let (x, y) = (a & 0xff_ffff, (b & 0xff_ffff).max(1));
        // Only at run time are the upper halves found to be clear.
        let split = (a & 0xff00_0000_007f_ffff) / (b & 0xff00_0000_007f_ffff | 1);
        (x / y, x % 41, split, u128::from(a as u32 >> 8) % u128::from(y))
    });
}

#[test]
fn narrow_signed_divisions() {
    let negated = near_multiples().into_iter().map(|(a, b)| (a.wrapping_neg(), b));
    conforms(near_multiples().into_iter().chain(negated), |(a, b)| {
        let (x, y) = ((a << 8) as i32 >> 8, (b << 8) as i32 >> 8);
        (x.checked_div(y), (x | 1).checked_rem(y), i64::from(x).checked_div((y ^ 2).into()))
    });
}

#[test]
fn the_lowest_narrow_number_is_negated_in_a_wider_type() {
    conforms(pairs([i32::MIN, -1 << 23, -1 << 15, -128, -8, -1, 1, 3, i32::MAX]), |(a, b)| {
        let nibbles = (a << 28 >> 28).checked_div(b << 28 >> 28);
        let bytes = i16::from(a as i8).checked_div((b as i8).into());
        let halves = i32::from(a as i16).checked_div((b as i16).into());
        let words = i64::from(a) / i64::from(b);
        (nibbles, bytes, halves, words, i128::from(a | 1 << 31) / i128::from(b | 1))
    });
}

#[test]
fn a_product_of_24_bit_factors_keeps_its_masks() {
    conforms(pairs(integers(64).into_iter().map(|n| n as u64)), |(a, b)| {
        ((a & 0xff_ffff) * (b & 0xff_ffff)).wrapping_add(a ^ b)
    });
}

#[test]
fn products_of_bytes_that_are_not_all_added() {
    conforms(arrays::<3>(64, u32::MAX), |[a, b, c]| {
        let product = |i: usize| u32::from(a.to_le_bytes()[i]) * u32::from(b.to_le_bytes()[i]);
        ((product(0) & c) + product(1), c.wrapping_sub(product(2)).wrapping_add(product(3)))
    });
}

#[test]
fn an_overflow_flag_ignores_an_earlier_wrap() {
    conforms(arrays::<4>(64, u32::MAX), |[a, b, c, d]| {
        a.wrapping_add(b).overflowing_add(c.overflowing_add(d).1.into())
    });
    conforms(arrays::<4>(64, u32::MAX), |[a, b, c, d]| {
        let below = |high: u32| u64::from(high) << 32 | u64::from(c);
        (
            below(a.wrapping_add(b)).checked_add(d.into()),
            below(a.wrapping_sub(b)).saturating_sub(d.into()),
        )
    });
}

#[test]
fn leading_zeros_of_a_narrow_number_or_all_ones() {
    conforms(words(), |word| {
        let (byte, half) = (word as u8, (word >> 8) as u16);
        let of_byte = if byte == 0 { !0 } else { byte.leading_zeros() as u8 };
        (of_byte, if half != 0 { half.leading_zeros() as i16 } else { -1 })
    });
}

#[test]
fn copies_of_a_sign_among_other_bytes() {
    conforms(pairs(words().into_iter().map(|word| word as i32)), |(a, b)| {
        let [low, sign] = (a as i16 >> 8).to_le_bytes();
        (a >> 8 | b << 24, b >> 16 | a << 16, (a / 256) | b << 24, [b as u8, sign, low, a as u8])
    });
}

#[test]
#[allow(clippy::double_comparisons, reason = "a NaN is neither below nor above")]
fn a_constant_is_chosen_for_a_nan_that_was_compared_with_it() {
    conforms(pairs([f32::NAN, 2.5, 7.0]), |(x, y)| {
        let narrow = if x < 2.5 || x > 2.5 { y } else { 2.5 };
        let (x, y) = (f64::from(x) * 0.5, f64::from(y));
        (narrow, if x < 3.5 || x > 3.5 { y } else { 3.5 })
    });
}

#[test]
fn logic_that_uses_an_operand_twice() {
    conforms(arrays::<3>(16, u32::MAX), |[a, b, c]| (b | !c) & (c | !(a & b)));
}

#[test]
fn an_early_return_of_an_extended_value() {
    fn choose(a: u64, b: u64, c: u32, log: &mut u32) -> u64 {
        if (b as u32 == 9 || b as u16 == 2) && a as u16 != 0 {
            return c.into();
        }
        // SAFETY: it is a reference. An effect keeps the branches from becoming selects.
        unsafe { std::ptr::write_volatile(log, a as u32) };
        let mut mixed = c;
        if a != 1 << 16 {
            mixed = (a & b) as u32 * 7;
        } else if b as u32 > 5 {
            return b;
        }
        a ^ b.rotate_left(9) ^ u64::from(mixed) << 3
    }
    conforms(pairs([0, 1, 2, 9, 1 << 16, 1 << 16 | 2, 1 << 32 | 9]), |(a, b)| {
        let mut log = 0;
        (choose(a, b, (a * 3 + b * 5 + 11) as u32, &mut log), log)
    });
}

#[test]
fn a_recursive_search_returns_what_its_inner_call_found() {
    #[inline(never)]
    fn last_long<'a>(found: Option<&'a [u32]>, rest: &'a [u32], floor: u32) -> Option<&'a [u32]> {
        let [first, others @ ..] = rest else { return found };
        let inner = last_long(if *first > floor { Some(rest) } else { found }, others, floor);
        if floor == 77 { last_long(inner, others, floor + 1) } else { inner }
    }

    conforms(arrays::<6>(40, 100), |values| {
        let floor = values[0].max(77);
        last_long(None, &values[values[1] as usize % 3..], floor).map(|rest| (rest[0], rest.len()))
    });
}
