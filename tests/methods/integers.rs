//! Every width's operators, methods and ranges, and its `NonZero`, `Wrapping` and `Saturating`.

use std::num::{NonZero, Saturating, Wrapping};

use crate::inputs::operands;
use crate::trace::{each, folded};

macro_rules! common_tests {
    () => {
        fn inputs() -> Vec<(T, T, u32)> {
            operands(T::BITS).into_iter().map(|(a, b, n)| (a as T, b as T, n)).collect()
        }

        #[test]
        fn arithmetic() {
            table! { |(a, b, n) = (T, T, u32)| [
                a + b, a.checked_add(b), a.strict_add(b),
                a.wrapping_add(b), a.overflowing_add(b), a.saturating_add(b),
                a - b, a.checked_sub(b), a.strict_sub(b),
                a.wrapping_sub(b), a.overflowing_sub(b), a.saturating_sub(b),
                a * b, a.checked_mul(b), a.strict_mul(b),
                a.wrapping_mul(b), a.overflowing_mul(b), a.saturating_mul(b),
                a / b, a.checked_div(b), a.strict_div(b),
                a.wrapping_div(b), a.overflowing_div(b), a.saturating_div(b),
                a % b, a.checked_rem(b), a.strict_rem(b), a.wrapping_rem(b), a.overflowing_rem(b),
                a.div_euclid(b), a.checked_div_euclid(b), a.strict_div_euclid(b),
                a.wrapping_div_euclid(b), a.overflowing_div_euclid(b),
                a.rem_euclid(b), a.checked_rem_euclid(b), a.strict_rem_euclid(b),
                a.wrapping_rem_euclid(b), a.overflowing_rem_euclid(b),
                a.checked_neg(), a.strict_neg(), a.wrapping_neg(), a.overflowing_neg(),
                a.pow(n), a.checked_pow(n), a.strict_pow(n),
                a.wrapping_pow(n), a.overflowing_pow(n), a.saturating_pow(n),
                a.ilog(b), a.ilog2(), a.ilog10(),
                a.checked_ilog(b), a.checked_ilog2(), a.checked_ilog10(),
                a.isqrt(), a.abs_diff(b), a.midpoint(b),
                a.cmp(&b), a == b, a < b, a <= b, a.min(b), a.max(b), a.clamp(b, n as T),
                // A constant operand selects other instructions.
                a / 3, a / 7, a / 16, a / T::MAX, a % 10, a % 64, a.rem_euclid(12), a.div_euclid(8),
                a.checked_mul(3), a.saturating_mul(4), a.saturating_add(100), a.saturating_sub(1),
                a.wrapping_mul(b).wrapping_add(a), (a / b, a % b), a.pow(3), a.clamp(1, 100),
                T::wrapping_pow(2, n), T::checked_pow(10, n), T::saturating_sub(0, a),
            ]}
            .conforms(&inputs());
        }

        #[test]
        fn bits_and_casts() {
            table! { |(a, b, n) = (T, T, u32)| [
                !a, a & b, a | b, a ^ b, a & !b, a & a.wrapping_neg(), a & a.wrapping_sub(1),
                a << n, a << b, a.checked_shl(n), a.strict_shl(n),
                a.wrapping_shl(n), a.overflowing_shl(n), a.unbounded_shl(n),
                a >> n, a >> b, a.checked_shr(n), a.strict_shr(n),
                a.wrapping_shr(n), a.overflowing_shr(n), a.unbounded_shr(n),
                a.unbounded_shl(b as u32), a.unbounded_shr(b as u32),
                u32::try_from(b).ok().and_then(|n| a.checked_shl(n)),
                if (b as U) < T::BITS as U { a << b } else { 0 },
                if (b as U) < T::BITS as U { a >> b } else { 0 },
                a << 5, a >> 3, a << (T::BITS - 1), a >> (T::BITS - 1), a >> 2 & 0x1f, a << 3 >> 5,
                a >> (T::BITS - 3) & 0x1f, a.wrapping_shr(n) & 7,
                a & T::unbounded_shl(1, n).wrapping_sub(1),
                a.rotate_left(n), a.rotate_right(n), a.rotate_left(3), a.rotate_right(T::BITS / 2),
                a.count_ones(), a.count_zeros(), a.leading_zeros(), a.trailing_zeros(),
                a.leading_ones(), a.trailing_ones(), a.swap_bytes(), a.reverse_bits(),
                a.to_be(), a.to_le(), T::from_be(a), T::from_le(a),
                a.to_be_bytes(), a.to_le_bytes(), a.to_ne_bytes()[n as usize % size_of::<T>()],
                T::from_be_bytes(a.to_le_bytes().map(|byte| byte.wrapping_add(n as u8))),
                T::from_le_bytes(a.to_be_bytes()), T::from_ne_bytes([n as u8; _]),
                a as u8, a as u16, a as u32, a as u64, a as u128, a as usize,
                a as i8, a as i16, a as i32, a as i64, a as i128, a as isize,
                a as f32, a as f64, T::from(a < b), char::from_u32(a as u32),
                u8::try_from(a).ok(), u16::try_from(a).ok(), u32::try_from(a).ok(),
                u64::try_from(a).ok(), u128::try_from(a).ok(), usize::try_from(a).ok(),
                i8::try_from(a).ok(), i16::try_from(a).ok(), i32::try_from(a).ok(),
                i64::try_from(a).ok(), i128::try_from(a).ok(), isize::try_from(a).ok(),
                // A narrow value lies in a wider register, whose other bits must not show.
                a.wrapping_add(b) as f32, a.wrapping_mul(b) as f64, a.wrapping_add(b) < a,
                a.wrapping_sub(b) >> 1, a.clamp(0, 127) as u8, (a as i64).clamp(-128, 127) as i8,
                (a as i32).wrapping_mul(b as i32), (a as i64).wrapping_mul(b as i64),
                (a as i128).wrapping_mul(b as i128) >> (T::BITS % 128),
                (a as i64) << 31, (a << (T::BITS - 1)) as i128, (a as i128).wrapping_mul(-128),
            ]}
            .conforms(&inputs());
        }

        #[test]
        fn wrappers() {
            table! { |(a, b, n) = (T, T, u32)|
                let (wa, wb, sa, sb) = (Wrapping(a), Wrapping(b), Saturating(a), Saturating(b));
                let nonzero = |n: T| NonZero::new(n).unwrap();
            [
                wa + wb, wa - wb, wa * wb, wa / wb, wa % wb, -wa, !wa ^ wb, wa.reverse_bits(),
                wa << b as usize, wa >> b as usize, [wa, wb, wa].iter().product::<Wrapping<T>>(),
                sa + sb, sa - sb, sa * sb, sa / sb, sa % sb, sa.pow(n), sa.rotate_left(n),
                NonZero::new(a), nonzero(a) | b, nonzero(a).cmp(&nonzero(b)),
                nonzero(a).leading_zeros(), nonzero(a).trailing_zeros(), nonzero(a).count_ones(),
                nonzero(a).checked_mul(nonzero(b)), nonzero(a).saturating_mul(nonzero(b)),
                nonzero(a).checked_pow(n), nonzero(a).saturating_pow(n),
            ]}
            .conforms(&inputs());
        }

        #[test]
        fn ranges() {
            let short = inputs().into_iter().map(|(a, b, n)| (a, b, n as usize % 11));
            table! { |(a, b, k) = (T, T, usize)| [
                (a..b).contains(&(k as T)), (a..=b).contains(&(k as T)), (a..=b).is_empty(),
                (a..b).size_hint(), (a..=b).size_hint(), (a..b).count(), (a..b).max(),
                (a..b).nth(k), (a..=b).nth(k), (a..b).nth_back(k), (a..=b).nth_back(k),
                (a..b).step_by(k).size_hint(), (a..=b).step_by(k).nth(2),
                each((a..b).rev().take(k)), each((a..=T::MAX).take(k)), each((a..).take(k)),
                each((a..T::MAX).step_by(b as usize).take(k)),
                folded(a..=a.saturating_add(k as T)),
                // LLVM replaces this loop by a formula, in a wider type.
                (a..a.saturating_add(k as T)).fold(0, T::wrapping_add),
            ]}
            .conforms(&Vec::from_iter(short));
        }
    };
}

macro_rules! signed_tests {
    ($($module:ident: $type:ident $unsigned:ident,)*) => {$(
        mod $module {
            use super::*;

            type T = $type;
            type U = $unsigned;

            common_tests!();

            #[test]
            fn signed() {
                table! { |(a, b, _) = (T, T, u32)|
                    let (u, nonzero) = (b.cast_unsigned(), |n: T| NonZero::new(n).unwrap());
                [
                    -a, a.saturating_neg(), a.signum(), a.is_positive(), a.is_negative(),
                    a.abs(), a.checked_abs(), a.strict_abs(), a.unsigned_abs(),
                    a.wrapping_abs(), a.overflowing_abs(), a.saturating_abs(), a.checked_isqrt(),
                    a.checked_add_unsigned(u), a.strict_add_unsigned(u), a.wrapping_add_unsigned(u),
                    a.overflowing_add_unsigned(u), a.saturating_add_unsigned(u),
                    a.checked_sub_unsigned(u), a.strict_sub_unsigned(u), a.wrapping_sub_unsigned(u),
                    a.overflowing_sub_unsigned(u), a.saturating_sub_unsigned(u),
                    a / -3, a % -8, a / T::MIN, a.checked_mul(-1),
                    -Saturating(a), Saturating(a).abs(),
                    nonzero(a).abs(), nonzero(a).checked_abs(), nonzero(a).overflowing_abs(),
                    nonzero(a).saturating_abs(), nonzero(a).wrapping_abs(),
                    nonzero(a).unsigned_abs(),
                    nonzero(a).checked_neg(), nonzero(a).overflowing_neg(),
                    nonzero(a).is_negative(),
                    nonzero(a).saturating_neg(), nonzero(a).wrapping_neg(),
                    nonzero(a).cast_unsigned(),
                    // NVIDIA's assembler takes `neg.s16` and `abs.s16` of `MIN` to be positive.
                    a.wrapping_neg() < 5, a.wrapping_abs() >> 3, a.wrapping_abs() as f32,
                ]}
                .conforms(&inputs());
            }
        }
    )*};
}

macro_rules! unsigned_tests {
    ($($module:ident: $type:ident,)*) => {$(
        mod $module {
            use super::*;

            type T = $type;
            type U = $type;

            common_tests!();

            #[test]
            fn unsigned() {
                table! { |(a, b, n) = (T, T, u32)|
                    let (s, carry) = (b.cast_signed(), n % 2 == 1);
                    let nonzero = |n: T| NonZero::new(n).unwrap();
                [
                    a.checked_add_signed(s), a.strict_add_signed(s), a.wrapping_add_signed(s),
                    a.overflowing_add_signed(s), a.saturating_add_signed(s),
                    a.checked_sub_signed(s), a.strict_sub_signed(s), a.wrapping_sub_signed(s),
                    a.overflowing_sub_signed(s),
                    a.saturating_sub_signed(s), a.checked_signed_diff(b),
                    a.carrying_add(b, carry), a.borrowing_sub(b, carry),
                    a.carrying_mul(b, a), a.carrying_mul_add(b, a, b),
                    a.div_ceil(b), a.div_ceil(3), a.is_multiple_of(b), a.is_multiple_of(6),
                    a.next_multiple_of(b), a.checked_next_multiple_of(b),
                    a.is_power_of_two(), a.next_power_of_two(), a.checked_next_power_of_two(),
                    (a as u128).wrapping_mul(a as u128) % b as u128,
                    a / nonzero(b), a % nonzero(b), nonzero(a).div_ceil(nonzero(b)),
                    nonzero(a).checked_add(b), nonzero(a).saturating_add(b),
                    nonzero(a).cast_signed(),
                    nonzero(a).ilog2(), nonzero(a).ilog10(), nonzero(a).isqrt(),
                    nonzero(a).is_power_of_two(), nonzero(a).checked_next_power_of_two(),
                    nonzero(a).midpoint(nonzero(b)),
                ]}
                .conforms(&inputs());
            }
        }
    )*};
}

signed_tests!(on_i8: i8 u8, on_i16: i16 u16, on_i32: i32 u32, on_i64: i64 u64, on_i128: i128 u128,);
unsigned_tests!(on_u8: u8, on_u16: u16, on_u32: u32, on_u64: u64, on_u128: u128, on_usize: usize,);
