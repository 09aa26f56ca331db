//! Every width, with Rust's own shifts, overflow rules and casts.

use kernite_tests::samples::{integers, pairs};
use kernite_tests::{conforms, panics_alike};

macro_rules! integer_tests {
    ($($module:ident: $type:ident)*) => {$(
        #[test]
        fn $module() {
            conforms(pairs(integers($type::BITS).into_iter().map(|n| n as $type)), |(a, b)| {
                let by = b as u32;
                let wrapping = [a.wrapping_add(b), a.wrapping_sub(b), a.wrapping_mul(b), a.wrapping_neg()];
                let overflowing = [a.overflowing_add(b), a.overflowing_sub(b), a.overflowing_mul(b)];
                let saturating = [a.saturating_add(b), a.saturating_sub(b), a.saturating_mul(b)];
                let checked = [a.checked_div(b), a.checked_rem(b), a.checked_rem_euclid(b), a.checked_pow(by % 5)];
                let shifts = [a.wrapping_shl(by), a.wrapping_shr(by), a.unbounded_shl(by), a.unbounded_shr(by)];
                let turns = [a.rotate_left(by), a.rotate_right(by), a.swap_bytes(), a.reverse_bits()];
                let counts = [a.count_ones(), a.leading_zeros(), a.trailing_zeros(), a.leading_ones()];
                let by_constants = [a / 7, a % 10, a >> 3, a << 5, a & !b | a ^ b];
                let order = (a.cmp(&b), a < b, a.min(b), a.max(b), a.abs_diff(b), a.midpoint(b));
                let roots = (a.checked_ilog10(), a.checked_ilog2(), a.max(b).max(1).isqrt());
                let casts = (a as i8, a as u16, a as i32, a as u64, a as i128, a as f32, a as f64);
                (wrapping, overflowing, saturating, checked, shifts, turns, counts, by_constants, order, roots, casts)
            });
        }
    )*};
}

integer_tests! {
    on_u8: u8 on_u16: u16 on_u32: u32 on_u64: u64 on_u128: u128
    on_i8: i8 on_i16: i16 on_i32: i32 on_i64: i64 on_i128: i128
}

#[test]
fn overflow_panics_or_wraps_as_the_profile_says() {
    let operands = [(3, 2), (i32::MAX, 1), (i32::MIN, 1), (i32::MIN, -1), (1 << 20, 32), (5, 0)];
    let cases = (0..8).flat_map(|operator| operands.map(|(a, b)| (operator, a, b)));
    panics_alike(cases, |(operator, a, b): (u8, i32, i32)| match operator {
        0 => a + b,
        1 => a - b,
        2 => a * (b << 10),
        3 => a / b,
        4 => a % b,
        5 => a << b,
        6 => a >> b,
        _ => -a,
    });
}

#[test]
fn wide_and_narrow_arithmetic_is_checked_too() {
    panics_alike(
        [(1, 2, 3), (200, 2, 3), (1, u128::MAX, 3), (1, 2, 0)],
        |(a, b, c): (u8, u128, u128)| {
            let narrow = a + 100;
            let product = b * c;
            (narrow, product, b / c)
        },
    );
}

#[test]
fn carries_and_wide_products() {
    conforms(pairs(integers(64).into_iter().map(|n| n as u64)), |(a, b)| {
        let signed = i128::from(a as i64) * i128::from(b as i64);
        let product = u128::from(a) * u128::from(b);
        let modular = product % u128::from(b | 1 << 40);
        (a.carrying_add(b, a & 1 == 1), a.carrying_mul(b, a), signed >> 64, modular)
    });
}

#[test]
fn bytes_characters_and_pointer_sized_integers() {
    conforms(integers(64).into_iter().map(|n| n as usize), |n| {
        let mut bytes = n.to_be_bytes();
        bytes.rotate_left(n % 8);
        let character = char::from_u32(n as u32 & 0x1f_ffff);
        let power = n.checked_next_power_of_two();
        (isize::from_le_bytes(bytes), character, u8::try_from(n).ok(), power, n.div_ceil(3))
    });
}

// NVIDIA's assembler takes the result of `neg.s16` and `abs.s16` to be positive here.
#[test]
fn negating_the_least_i16() {
    conforms([i16::MIN, -1, 0, i16::MAX], |n| {
        let (negated, magnitude) = (n.wrapping_neg(), n.wrapping_abs());
        let widened = [negated, magnitude].map(i64::from);
        (widened, negated < 5, magnitude >> 3, f32::from(magnitude), 0_i16.saturating_sub(n))
    });
}
