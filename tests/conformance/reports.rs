//! What users of other compilers have reported as wrong code.
//!
//! The reports about barriers and shared arrays are in `behaviour`, and the one about a library's
//! kernel is `launch_only`.

use kernite::DeviceCopy;
use kernite_tests::samples::{arrays, integers, pairs};
use kernite_tests::{conforms, panics_alike};

#[test]
fn indexing_an_array_of_repr_u32_enums() {
    #[derive(Debug, Clone, Copy, PartialEq, DeviceCopy)]
    #[repr(u32)]
    enum Tag {
        Low = 1,
        Middle = 0x100,
        High = 0x8000_0000,
    }
    const TAGS: [Tag; 4] = [Tag::High, Tag::Low, Tag::Middle, Tag::Low];

    conforms((0..4).map(|i| (i, [Tag::Middle, Tag::High, Tag::Low, Tag::High])), |(i, given)| {
        let mut local = TAGS;
        local[3 - i] = given[i];
        (TAGS[i], TAGS[i] as u32, given[i] as u32, local[(i + 1) % 4], local[i] == Tag::Low)
    });
}

#[test]
fn a_helper_that_returns_a_tuple_of_28_byte_structs() {
    #[derive(Debug, Clone, Copy, DeviceCopy)]
    struct Body {
        position: [f32; 3],
        velocity: [f32; 3],
        id: u32,
    }
    const _: () = assert!(size_of::<Body>() == 28);

    #[inline(never)]
    fn collide(a: Body, b: Body) -> (Body, Body) {
        (Body { velocity: b.velocity, id: a.id + 1, ..a }, Body { velocity: a.position, ..b })
    }

    let body = |[id, rest @ ..]: [u32; 4]| Body {
        position: rest.map(|n| n as f32),
        velocity: rest.map(|n| 0.5 - n as f32),
        id,
    };
    conforms(pairs(arrays(4, 100).into_iter().map(body)), |(a, b)| {
        let (c, d) = collide(a, b);
        collide(d, c)
    });
}

#[test]
fn the_carry_of_a_multi_limb_subtraction() {
    let limbs = pairs([0, 1, u64::MAX]).into_iter().map(|(low, high)| [low, high, high, low]);
    conforms(pairs(limbs), |(mut a, b)| {
        let mut borrow = false;
        for (a, b) in a.iter_mut().zip(b) {
            let (difference, first) = a.overflowing_sub(b);
            let (difference, second) = difference.overflowing_sub(borrow.into());
            (*a, borrow) = (difference, first | second);
        }
        (a, borrow)
    });
}

#[test]
fn an_out_of_range_f32_as_u32() {
    conforms([-1.0, -0.5, 4_294_967_040.0, 4_294_967_296.0, 1e30, f32::NAN], |x: f32| x as u32);
}

#[test]
fn i128_as_f64() {
    conforms(integers(128), |n| n as i128 as f64);
}

#[test]
fn a_shifted_one_in_an_unrolled_loop() {
    conforms(integers(32), |n| {
        let (mut reversed, mut weighted) = (0_u32, 0_u64);
        for i in 0..32 {
            if n as u32 & (1_u32 << i) != 0 {
                reversed |= 1_u32 << (31 - i);
                weighted += u64::from(1_u32 << i) * i;
            }
        }
        (reversed, weighted)
    });
}

#[test]
fn a_bounds_check_whose_value_is_unused() {
    panics_alike([0, 3, 4, 1 << 32, usize::MAX], |i| {
        let _unused = [1_u8; 4][i];
        i
    });
}

#[test]
fn a_bounds_check_in_the_last_round_of_a_loop() {
    panics_alike([0, 7, 8, 100], |last: usize| {
        let mut values = [0; 8];
        (0..=last).for_each(|i| values[i] = i);
        values
    });
}

#[test]
fn a_bounds_check_that_is_guarded_does_not_fire() {
    conforms(pairs([0, 3, 4, usize::MAX]), |(i, j)| {
        let values = [1, 2, 3, 4];
        let first = if i < 4 { values[i] } else { 0 };
        let second = if j < i && i < 4 { values[j] + values[i - j] } else { 0 };
        first + second
    });
}

#[test]
fn a_lookup_table_over_64_kilobytes() {
    static TABLE: [u32; 20_000] = {
        let (mut table, mut i) = ([0; 20_000], 0);
        while i < table.len() {
            table[i] = (i as u32).wrapping_mul(2_654_435_761);
            i += 1;
        }
        table
    };

    conforms([0, 1, 16_383, 16_384, 19_999], |i: usize| TABLE[i]);
}
