//! What LLVM's NVPTX back end has been reported to get wrong. Numbers are llvm/llvm-project's.

use std::array::from_fn;

use kernite::prelude::*;
use kernite_tests::samples::{integers, pairs};
use kernite_tests::{conforms, on_every_device};

/// Amounts around each width, alone and with high bits that a 32-bit operand would lose.
fn amounts() -> impl Iterator<Item = u64> {
    let low = [0, 1, 3, 7, 8, 15, 16, 31, 32, 63, 64, 127, 128];
    [0, 1 << 8, 1 << 16, 1 << 32, 1 << 63, !0 << 32]
        .into_iter()
        .flat_map(move |high| low.map(|low| high | low))
}

const PATTERN: u64 = 0x8765_4321_fedc_ba99;

/// 201165.
#[test]
fn a_guarded_shift_by_a_wide_amount() {
    macro_rules! guarded {
        ($x:expr, $n:expr, $($ty:ty),*) => {($({
            let (x, n, bits) = ($x as $ty, $n, <$ty>::BITS.into());
            [if n < bits { x << n } else { 0 }, if n >= bits { 0 } else { x >> n }]
        }),*)};
    }
    conforms(amounts().map(|n| (PATTERN, n)), |(x, n)| {
        (guarded!(x, n, u8, u16, u32, u64, u128), guarded!(x, n, i16, i32, i64))
    });
    conforms(
        amounts().flat_map(|n| [0, 1 << 64].map(|high| (PATTERN, high | n as u128))),
        |(x, n)| guarded!(x, n, u16, u32, u64, u128),
    );
}

/// 201165.
#[test]
fn other_spellings_of_a_guarded_shift() {
    conforms(amounts().map(|n| ([PATTERN; 8], n)), |(x, n)| {
        [
            u32::try_from(n).ok().and_then(|n| x[0].checked_shr(n)).unwrap_or(0),
            x[1].wrapping_shl(n as u32) & u64::from(n >> 6 == 0).wrapping_neg(),
            x[2].unbounded_shr(n as u32) * u64::from(n <= 63),
            if (0..64).contains(&(n as i64)) { x[3].wrapping_mul(1 << n) } else { 0 },
            if n < 64 { x[4] / (1 << n) } else { 0 },
            if n < 64 { (u128::from(x[5]) << n) as u64 } else { 0 },
            if n < 32 { u64::from(x[6] as u32 >> n as u8) } else { 0 },
            match n.wrapping_sub(3) {
                by @ 0..64 => ((x[7] >> 1) as i64 >> by) as u64,
                _ => 0,
            },
        ]
    });
}

/// 200924.
#[test]
fn a_shift_into_the_sign_that_is_then_widened() {
    conforms([-2, -1, 0, 1, 7].map(|x: i8| (i32::from(x), i16::from(x))), |(x, y)| {
        let wide = match x {
            -1..=0 => i64::from(x << 31),
            _ => i64::from(x) * 3,
        };
        let narrow = match y {
            -1..=0 => i32::from(y << 15),
            _ => i32::from(y) * 3,
        };
        (wide, narrow)
    });
}

/// 200924.
#[test]
fn other_spellings_of_a_widened_shift() {
    conforms([-2, -1, 0, 1, 2].map(|x: i8| ([i32::from(x); 4], i16::from(x))), |(x, y)| {
        let other = |x: i32| i64::from(x) * 3;
        (
            x[0].checked_mul(i32::MIN).map(i64::from),
            if matches!(x[1], -1 | 0) { i64::from(x[1] * (1 << 30) * 2) } else { other(x[1]) },
            if matches!(x[2], -1 | 0) { i128::from(x[2] << 31) } else { other(x[2]).into() },
            if matches!(x[3], 0 | 1) { i64::from(x[3] * i32::MIN) } else { other(x[3]) },
            if matches!(y, -1 | 0) { i32::from(y << 7 << 8) } else { i32::from(y) * 3 },
        )
    });
}

/// Has a different number for each `i8`, with room for a wrong index on both sides.
static TABLE: [u32; 1024] = {
    let (mut table, mut i) = ([0; 1024], 0);
    while i < table.len() {
        table[i] = (i as u32).wrapping_mul(2_654_435_761);
        i += 1;
    }
    table
};

fn centred(index: i8) -> u32 {
    TABLE[(isize::from(index) + 512) as usize]
}

/// 204278.
#[test]
fn signed_indices_that_differ_by_a_wrapping_sum() {
    conforms(i8::MIN..=i8::MAX, |x| [centred(x), centred(x.wrapping_add(100))]);
    conforms(i8::MIN..=i8::MAX, |x| [centred(x), centred(x ^ i8::MIN)]);
    conforms(pairs([i8::MIN, -100, -1, 0, 1, 100, i8::MAX]), |(x, y)| {
        [centred(x), centred(x.wrapping_add(y)), centred(y)]
    });
    conforms(pairs([i32::MIN, i32::MIN + 5, -1, 0, 5, i32::MAX]), |(x, y)| {
        let at = |index: i32| TABLE.get(index as usize).copied();
        [at(x), at(x.wrapping_add(y)), at(x ^ i32::MIN)]
    });
}

/// 183402.
#[test]
fn a_negative_offset_that_is_a_wrapping_sum() {
    conforms(i8::MIN..=i8::MAX, |x| {
        // SAFETY: the table reaches further than any `i8` from its middle.
        unsafe { *TABLE.as_ptr().add(512).offset(x.wrapping_add(3).into()) }
    });
}

/// 221381 and 225195.
#[test]
fn an_index_that_is_a_truncated_sum() {
    // The sum is also a result, or LLVM would make it narrow first.
    let tops = || (0..=u8::MAX).map(|top| u32::from(top) << 24);
    conforms(tops(), |x| {
        let sum = (x >> 24) + 100;
        (sum, sum as i8, isize::from(sum as i8), centred(sum as i8))
    });
    conforms(tops().zip([i8::MIN, -1, 0, 9, i8::MAX].into_iter().cycle()), |(x, step)| {
        let sum = (x >> 24) + 100;
        (sum, if (-50..50).contains(&(sum as i8)) { centred(sum as i8 + (step >> 2)) } else { 0 })
    });
    conforms(tops().zip([0, 9, u8::MAX].into_iter().cycle()), |(x, step)| {
        let sum = (x >> 24) + 100;
        (sum, if (sum as u8) < 100 { TABLE[usize::from(sum as u8 + (step >> 2))] } else { 0 })
    });
}

/// Of the same kind as 221381.
#[test]
fn an_index_that_subtracts_the_most_negative_number() {
    conforms(pairs([i8::MIN, -100, -1, 0, 1, i8::MAX]), |(x, y)| {
        let negative = (y.cast_unsigned() >> 1 | 0x80).cast_signed();
        (negative, centred(x.min(-1) - negative))
    });
}

/// 200469.
#[test]
fn a_large_copy_from_either_of_two_address_spaces() {
    conforms(pairs(0..6), |(from, to): (usize, usize)| {
        let mut rows: [[u32; 64]; 3] = from_fn(|row| from_fn(|i| (row * 64 + i + to) as u32));
        let constant = TABLE.as_chunks().0;
        rows[to % 3] = *if from < 3 { &rows[from] } else { &constant[from] };
        rows.map(|row| [row[0], row[from * 9], row[63]])
    });
}

/// 200469.
#[test]
fn a_copy_of_any_length_from_either_of_two_address_spaces() {
    conforms(pairs([0, 1, 5, 8]), |(start, len): (usize, usize)| {
        let mut local: [u32; 16] = from_fn(|i| (i + len) as u32);
        let to = local.as_mut_ptr();
        let from = if start == 5 { TABLE.as_ptr() } else { to.cast_const() };
        // SAFETY: both ranges end within 16 elements.
        unsafe { to.add(4).copy_from(from.add(start), len) };
        local
    });
}

/// 201177.
#[test]
fn a_large_copy_that_overlaps_itself() {
    conforms(pairs([0, 1, 8, 40]), |(from, to): (usize, usize)| {
        let mut bytes: [u8; 300] = from_fn(|i| (i * 7 + from) as u8);
        let part: [u8; 256] = *bytes[from..].first_chunk().unwrap();
        *bytes[to..].first_chunk_mut().unwrap() = part;
        bytes
    });
}

/// 219089.
#[test]
fn the_sign_of_a_nan() {
    macro_rules! signs {
        ($float:ident, $bits:ty) => {{
            let (quiet, infinite) = ($float::NAN.to_bits(), $float::INFINITY.to_bits());
            let sign = (-0.0 as $float).to_bits();
            let all = [0, 1, infinite, infinite + 1, quiet, quiet + 0x1234, !sign];
            conforms(all.into_iter().flat_map(|it| [it, it | sign]), |bits: $bits| {
                let x = $float::from_bits(bits);
                let chosen = if bits & 4 == 0 { -x } else { x.abs() };
                let changed =
                    [-x, x.abs(), -x.abs(), chosen, x.copysign(-1.0), $float::MAX.copysign(-x)];
                (changed.map($float::to_bits), (-x).total_cmp(&x) as i8, (-x).is_sign_negative())
            });
        }};
    }
    signs!(f32, u32);
    signs!(f64, u64);
}

/// 176624 and 189976.
#[test]
fn a_choice_between_floats_of_which_one_is_a_signalling_nan() {
    conforms([0x7f80_0001, 0xff80_0001, 0x7fc0_0000, 0x4000_0000, 0], |bits: u32| {
        let x = f32::from_bits(bits);
        [if x < 1.0 { x } else { 1.0 }, if x > 1.0 { 1.0 } else { x }, x.clamp(-1.0, 1.0)]
    });
}

/// 200718.
#[test]
fn one_bit_of_a_float_that_is_cast() {
    conforms([-1.5, -1.0, -0.5, 0.0, 0.5, 1.0, 1.5, f32::NAN], |x: f32| {
        (x as u8 & 1 == 1, x as i8 & 1 == 1, x.clamp(0.0, 1.0) as u8 != 0, x as u32 as u8 % 2)
    });
}

/// 59179 and 197135.
#[test]
fn a_table_of_values_with_odd_sizes() {
    #[inline(never)]
    fn colour(n: u8) -> [u8; 3] {
        match n {
            0 => [1, 2, 3],
            1 => [250, 5, 6],
            2 => [7, 251, 9],
            3 => [10, 11, 252],
            4 => [13, 14, 15],
            5 => [16, 17, 18],
            _ => [0; 3],
        }
    }
    conforms(0..8, |n| (colour(n), colour(n / 2).map(u16::from)));
}

/// 59179 and 197135.
#[test]
fn a_shared_value_with_an_odd_size() {
    #[inline(never)]
    fn turn([r, g, b]: [u8; 3]) -> [u8; 3] {
        [g, b, r]
    }

    #[kernel]
    fn spread(colour: [u8; 3], to: Disjoint<[u8; 3]>) {
        let cell = shared!(Slot<[u8; 3]>);
        if thread::index().x == 0 {
            cell.set(turn(colour));
        }
        block::sync();
        for (_, to) in to {
            *to = turn(cell.get());
        }
    }

    on_every_device(|device| {
        let mut to = device.upload(&[[0; 3]; 64])?;
        spread::launch(device, Grid::cover(64), [1, 2, 3], &mut to)?;
        assert_eq!(to.to_vec()?, [[3, 1, 2]; 64]);
        Ok(())
    });
}

/// 130862, and the other bounds of `bfe`.
#[test]
fn fields_at_the_top_of_a_signed_word() {
    conforms(integers(64).into_iter().map(|it| [it as i64; 3]), |[a, b, c]| {
        let narrow = (c >> 32) as i32;
        (
            [a >> 40 & 0xfff_ffff, a >> 33 & 0xff, (b & !0xff) >> 12, b << 5 >> 40],
            [
                narrow >> 28 & 0xff,
                (narrow & !0xf) >> 7,
                (narrow & 0x7fff_ff00) >> 9,
                narrow << 3 >> 9,
            ],
        )
    });
}

/// 198259, and the bytes that the back end packs four to a register.
#[test]
fn bytes_that_are_loaded_and_stored_together() {
    #[derive(Debug, Clone, Copy, DeviceCopy)]
    #[repr(C, align(16))]
    struct Bytes([i8; 16]);

    let bytes = integers(128).into_iter().map(|it| Bytes(it.to_le_bytes().map(u8::cast_signed)));
    conforms(bytes, |Bytes(x)| {
        let mixed = from_fn(|i| match i % 5 {
            0 => 0,
            1 => x[15 - i],
            2 => x[i].max(x[i / 2]),
            3 => x[i] >> 7,
            _ => (x[i] as u8).min(x[i - 1] as u8) as i8,
        });
        (Bytes(mixed), x.map(i32::from), x.map(|it| f32::from(it as u8)), x[3] < x[6])
    });
}
