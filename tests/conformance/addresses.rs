//! The addresses that LLVM derives from each other, and the tables that it makes itself.

use kernite_tests::conforms;
use kernite_tests::samples::words;

fn next(seed: &mut u64) -> u64 {
    *seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
    *seed >> 20
}

/// Its merge steps two pointers back by `-1` or `0`, each the opposite of the other.
#[test]
fn a_sort_of_pairs_by_key() {
    conforms([(1, 20), (1, 21), (2, 40), (3, 64)], |(mut seed, len): (u64, usize)| {
        let mut pairs: [[u64; 2]; 64] = core::array::from_fn(|i| [next(&mut seed), i as u64]);
        pairs[..len].sort_unstable_by_key(|pair| pair[0]);
        pairs.map(|pair| pair[1] as u8)
    });
}

#[test]
fn neighbouring_indices_that_wrap() {
    conforms([-128, -1, 0, 125, 126, 127], |index: i8| {
        let mut seed = index as u64;
        let rows: [[u32; 3]; 256] = core::array::from_fn(|_| [next(&mut seed) as u32; 3]);
        let middle = rows.as_ptr().wrapping_add(128);
        // SAFETY: every `i8` is an offset from the middle.
        let row = |index: i8| unsafe { (*middle.offset(index.into()))[1] };
        [row(index), row(index.wrapping_add(1)), row(index.wrapping_add(2)), row(index ^ i8::MIN)]
    });
}

#[test]
fn a_bitwise_checksum_and_a_dense_match_become_tables() {
    conforms(words().take(40), |word| {
        let (mut narrow, mut wide) = (!0_u32, !0_u64);
        for byte in word.to_le_bytes() {
            (narrow, wide) = (narrow ^ u32::from(byte), wide ^ u64::from(byte));
            for _ in 0..8 {
                narrow = if narrow & 1 == 1 { narrow >> 1 ^ 0xedb8_8320 } else { narrow >> 1 };
            }
            for _ in 0..8 {
                wide = if wide & 1 == 1 { wide >> 1 ^ 0xc96c_5795_d787_0f42 } else { wide >> 1 };
            }
        }
        let weight = match word % 6 {
            0 => 0.25,
            1 => 1e100,
            2 => -3.5,
            3 => 7.0,
            4 => 1e-9,
            _ => 42.0_f64,
        };
        (narrow, wide, weight)
    });
}
