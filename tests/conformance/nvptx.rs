//! What LLVM's NVPTX back end has been reported to get wrong. Numbers are llvm/llvm-project's.

use kernite_tests::conforms;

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
        (
            x[0].checked_mul(i32::MIN).map(i64::from),
            if matches!(x[1], -1 | 0) { i64::from(x[1] * (1 << 30) * 2) } else { x[1].into() },
            if matches!(x[2], -1 | 0) { i128::from(x[2] << 31) } else { x[2].into() },
            if matches!(x[3], 0 | 1) { i64::from(x[3] * i32::MIN) } else { x[3].into() },
            if matches!(y, -1 | 0) { i64::from(y << 15) } else { y.into() },
        )
    });
}
