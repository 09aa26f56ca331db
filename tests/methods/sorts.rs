//! `sort_unstable` and `select_nth_unstable`, along each of their paths.
//!
//! Up to 20 elements are sorted by insertion. Quicksort leaves parts of up to 32 to a sorting
//! network if an element has at most 8 bytes, and to a merge if it has at most 85. That merge sorts
//! eight at once up to 16 bytes, and elements of over 96 bytes have their own partition.
//! The algorithms are deterministic, so even equal keys must end in the host's order.

use std::cmp::{Ordering, Reverse};

use crate::elements::{Element, Record};
use crate::inputs::random;

/// Enough for a recursive choice of the pivot, and for selection to give up on its pivots.
const LONGEST: usize = 128;

/// An array, the length to sort, and an index.
type Input<T> = ([T; LONGEST], usize, usize);

fn inputs<T: Element>() -> Vec<Input<T>> {
    let lengths = [0, 1, 2, 9, 16, 17, 20, 21, 22, 25, 31, 32, 33, 40, 63, 64, 100, LONGEST];
    let mut shapes = (0..5).flat_map(|shape| lengths.map(|len| (shape, len))).cycle();
    let mut inputs = random(5 * lengths.len(), |rng| {
        let (shape, len) = shapes.next().unwrap();
        let array = std::array::from_fn(|i| {
            let nearly_sorted = if rng.u8(..16) == 0 { rng.u8(..) } else { i as u8 * 2 };
            let rank = [rng.u8(..), rng.u8(..), rng.u8(..3) * 100, nearly_sorted, 255 - i as u8];
            T::new(rank[shape], rng.u64(..))
        });
        (array, len, rng.usize(..=len))
    });
    let sorting = worst_ranks(|items, order| items.sort_unstable_by(order));
    let selecting =
        worst_ranks(|items, order| _ = items.select_nth_unstable_by(LONGEST - 9, order));
    for ranks in [sorting, selecting] {
        inputs.push((ranks.map(|rank| T::new(rank, 0)), LONGEST, LONGEST - 9));
    }
    inputs
}

type Order<'a> = &'a mut dyn FnMut(&usize, &usize) -> Ordering;

/// Ranks that make each pivot of `algorithm` a bad one, so that it falls back on another method.
///
/// As in McIlroy's adversary for quicksort, an item gets a rank only when a comparison needs it.
fn worst_ranks(algorithm: fn(&mut [usize], Order)) -> [u8; LONGEST] {
    const UNRANKED: u8 = u8::MAX;
    let mut ranks = [UNRANKED; LONGEST];
    // These keep the whole from being one run.
    ranks[..3].copy_from_slice(&[1, 0, 2]);
    let (mut next, mut pivot) = (3, 0);
    algorithm(&mut Vec::from_iter(0..LONGEST), &mut |&a, &b| {
        if ranks[a] == UNRANKED && ranks[b] == UNRANKED {
            ranks[if a == pivot { a } else { b }] = next;
            next += 1;
        }
        pivot = [a, b].into_iter().find(|&item| ranks[item] == UNRANKED).unwrap_or(pivot);
        ranks[a].cmp(&ranks[b])
    });
    ranks
}

/// An element that is not `Copy` never takes the sorting network.
#[test]
fn elements_that_only_move() {
    #[derive(PartialEq, Eq, PartialOrd, Ord)]
    struct Owned(u32);

    table! { |(ref mut array, len, _) = Input<u32>| [
        { let mut v = array.map(Owned); v[..len].sort_unstable(); *array = v.map(|it| it.0) },
    ]}
    .conforms_in_a_buffer(&inputs());
}

/// Each instance is large, and so is a kernel of its own.
macro_rules! sort_tests {
    (|$slice:ident, $index:ident| $($test:ident: $type:ty, $place:ident, $call:expr;)*) => {$(
        #[test]
        #[allow(unused_variables)]
        fn $test() {
            table! { |(ref mut array, len, $index) = Input<$type>|
                let $slice = &mut array[..len];
                [$call]
            }
            .$place(&inputs());
        }
    )*};
}

sort_tests! { |v, i|
    local_u8: u8, conforms, v.sort_unstable();
    local_triples: [u8; 3], conforms, v.sort_unstable_by_key(|triple| triple[0]);
    local_f32: f32, conforms, v.sort_unstable_by(f32::total_cmp);
    local_i64: i64, conforms, v.sort_unstable();
    local_wide_pairs: [u64; 2], conforms, v.sort_unstable_by_key(|pair| pair[0]);
    local_records: Record, conforms, v.sort_unstable_by_key(|record| Reverse(record.key));
    i16_in_a_buffer: i16, conforms_in_a_buffer, v.sort_unstable_by(|a, b| b.cmp(a));
    pairs_in_a_buffer: (u32, u32), conforms_in_a_buffer, v.sort_unstable();
    u128_in_a_buffer: u128, conforms_in_a_buffer, v.sort_unstable();
    float_pairs_in_a_buffer: (f64, u32), conforms_in_a_buffer,
        v.sort_unstable_by(|a, b| a.0.partial_cmp(&b.0).unwrap());
    huge_elements_in_a_buffer: [u64; 13], conforms_in_a_buffer, v.sort_unstable_by_key(|it| it[0]);
    select_local_u32: u32, conforms, *v.select_nth_unstable(i).1;
    select_local_wide_pairs: [u64; 2], conforms, *v.select_nth_unstable_by_key(i, |pair| pair[0]).1;
    select_f32_in_a_buffer: f32, conforms_in_a_buffer,
        *v.select_nth_unstable_by(i, f32::total_cmp).1;
}
