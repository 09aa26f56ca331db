//! Clearing and copying arrays that are too long for the back ends to write out.

use std::array;
use std::hint::black_box;

use kernite_tests::conforms;
use kernite_tests::samples::pairs;

const BOUNDS: [usize; 7] = [0, 1, 3, 4, 17, 64, 131];

/// Fills and copies a range of an array, and then the whole of it.
fn edited<T: Copy + From<u8>>((start, len): (usize, usize)) -> [T; 275] {
    let source: [T; 275] = array::from_fn(|i| T::from((i + len) as u8 | 1));
    let mut values = [T::from(0); 275];
    values[start..][..len].copy_from_slice(&source[len..][..len]);
    values[len / 2 + start / 2..][..start].fill(T::from(0));
    let mut copy = *black_box(&values);
    copy[start] = source[len];
    copy
}

#[test]
fn ranges_of_any_length_at_any_alignment() {
    conforms(pairs(BOUNDS), edited::<u8>);
    conforms(pairs(BOUNDS), edited::<u16>);
    conforms(pairs(BOUNDS), edited::<u32>);
    conforms(pairs(BOUNDS), edited::<u64>);
}

#[test]
fn a_byte_that_is_repeated_through_wider_elements() {
    conforms(pairs(BOUNDS), |(index, len)| {
        let (mut bytes, mut words) = ([len as u8; 133], [u32::MAX; 133]);
        bytes[..len].fill(index as u8 | 0x80);
        words[1..][..len].fill(0x5a5a_5a5a);
        (bytes[index], words[index]) = (1, 2);
        (bytes, words)
    });
}

/// Clears and copies a whole array, which no pass can take apart.
fn passed_on<T: Copy + From<u8>, const N: usize>((index, value): (usize, usize)) -> [[T; N]; 2] {
    let mut first = [T::from(0); N];
    black_box(&mut first)[index % N] = T::from(value as u8 | 1);
    first[N - 1 - value % 2] = T::from(7);
    let mut second = *black_box(&first);
    black_box(&mut second)[value % N] = T::from(9);
    [first, second]
}

#[test]
fn arrays_that_are_just_too_long_to_write_out() {
    conforms(pairs(BOUNDS), |it| (passed_on::<u8, 65>(it), passed_on::<u16, 63>(it)));
    conforms(pairs(BOUNDS), |it| (passed_on::<u32, 27>(it), passed_on::<u64, 9>(it)));
}
