//! The loops and comparisons that are rewritten for speed, at the edges of their types.

use std::cmp::Ordering;

use kernite_tests::samples::{arrays, integers, pairs, special_f32, special_f64};
use kernite_tests::{conforms, panics_alike};

/// No loop here takes more turns.
const TURNS: u32 = 12;

fn mix(hash: u64, value: u64) -> u64 {
    hash.wrapping_mul(1_099_511_628_211) ^ value
}

/// A hash of the first values that a `for` loop gets, and their number.
macro_rules! walk {
    ($values:expr) => {{
        let (mut hash, mut turns) = (1, 0);
        for value in $values {
            (hash, turns) = (mix(hash, value as u64), turns + 1);
            if turns == TURNS {
                break;
            }
        }
        (hash, turns)
    }};
}

macro_rules! ranges_of {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            let (least, most, middle) = ($name::MIN, $name::MAX, $name::MAX / 2);
            let ends = pairs([least, least + 1, 0, 9, middle, middle + 2, most - 7, most - 1, most]);
            let steps = [1, 3, 8, 255, 256, middle as usize, most as usize, usize::MAX];
            let cases = ends.iter().flat_map(|&(start, end)| steps.map(|step| (start, end, step)));
            conforms(cases, |(start, end, step)| {
                [
                    walk!((start..end).step_by(step)),
                    walk!((start..end).step_by(3)),
                    walk!((start..end).step_by(8)),
                    walk!((0..end).step_by(step)),
                    walk!((5..end).step_by(4)),
                    walk!((start..=end).step_by(step)),
                    walk!((start..end).step_by(step).rev()),
                    walk!((start..end).rev().step_by(step)),
                    walk!(start..=end),
                    walk!((start..=end).rev()),
                ]
            });
        }
    )*};
}

mod ranges {
    use super::*;

    ranges_of!(u8 u16 u32 usize i8 i32);
}

#[test]
fn a_stride_that_is_left_goes_on_from_its_place() {
    let cases = pairs([0, 1, 20, usize::MAX - 9, usize::MAX]).into_iter();
    conforms(cases.flat_map(|ends| [1, 4, 7].map(|step| (ends, step))), |((start, end), step)| {
        let mut indices = (start..end).step_by(step);
        let first = walk!(&mut indices);
        (first, indices.len(), indices.next())
    });
}

#[test]
fn a_stride_starts_at_the_index_of_the_one_round_it() {
    conforms(arrays(60, 30), |[start, end, step]| {
        let (end, step, mut hash) = (end as usize, step as usize % 5 + 1, 0);
        for row in (start as usize % 8..end).step_by(step) {
            for column in (row..end).step_by(step + 1).filter(|it| it % 3 != 0) {
                hash = mix(hash, (row * 100 + column) as u64);
            }
        }
        hash
    });
}

#[test]
fn turns_that_were_counted_for_the_row_before_are_kept() {
    conforms(arrays::<9>(40, 30), |ends| {
        let (mut turns, mut hash) = (0, 0);
        for &end in std::hint::black_box(&ends[..]) {
            let mut index = 0_u32;
            while turns != 0 {
                hash = mix(hash, index.into());
                (index, turns) = (index.wrapping_add(4), turns - 1);
            }
            turns = end.div_ceil(4);
        }
        hash
    });
}

#[test]
fn a_strided_index_faults_where_the_host_panics() {
    let cases = pairs([0, 3, 10, 11, 13]).into_iter();
    panics_alike(cases.flat_map(|ends| [0, 1, 5].map(|step| (ends, step))), |(ends, step)| {
        let (values, mut sum) = (std::hint::black_box([7_u32; 10]), 0);
        for i in (ends.0..ends.1).step_by(step) {
            sum += values[i];
        }
        for i in ends.0..=ends.1 {
            sum += values[i / 2 + 4];
        }
        sum
    });
}

#[test]
fn counting_down_and_whole_chunks_stop_at_zero() {
    conforms(pairs(0..14_usize), |(len, size)| {
        let values: [u64; 13] = std::hint::black_box(std::array::from_fn(|i| i as u64 * 3));
        let (values, mut left, mut hash) = (&values[..len], len, 0);
        while left > size {
            left -= size + 1;
            hash = mix(hash, values[left]);
        }
        let fours = walk!(values.chunks_exact(4).map(|it| it[0] + it[3]));
        (hash, fours, walk!(values.rchunks_exact(size + 1).map(|it| it[size])))
    });
}

fn branches<T: Ord>((a, b): (T, T), mut hash: u64) -> u64 {
    let order = a.cmp(&b);
    match order {
        Ordering::Less => hash = hash.wrapping_mul(3) / (hash % 7 + 1),
        Ordering::Equal => return 0,
        Ordering::Greater => hash = std::hint::black_box(hash) ^ 5,
    }
    mix(hash, order as u64)
}

#[test]
fn three_way_comparisons_keep_their_sign_and_their_value() {
    macro_rules! of {
        ($($name:ident)*) => {$(
            let numbers = pairs(integers($name::BITS).into_iter().map(|it| it as $name));
            conforms(numbers, |(a, b)| branches((a, b), a as u64));
        )*};
    }
    of!(u8 i32 u64 i128);
}

#[test]
fn iterators_with_state_over_short_arrays() {
    conforms(arrays::<6>(20, 1000), |values| {
        let mut hash = 0;
        let mut add = |value: u32| hash = mix(hash, value.into());
        for (at, value) in values[..2].iter().chain(&values[3..]).chain(&[9]).enumerate() {
            add(value * values[at]);
        }
        for (i, j) in (0..4).flat_map(|i| (i + 1..4).map(move |j| (i, j))) {
            add(values[i] ^ values[j] << 8);
        }
        for (here, next) in values.iter().zip(values.iter().cycle().skip(1)) {
            add(here * 3 + next);
        }
        for stride in std::iter::successors(Some(4), |&it| (it > 1).then_some(it / 2)) {
            add(values[stride]);
        }
        hash
    });
}

#[test]
fn total_orders_of_floats() {
    conforms(pairs(special_f32()), |(x, y)| x.total_cmp(&y) as i8);
    conforms(pairs(special_f64()), |(x, y)| x.total_cmp(&y) as i8);
}
