//! Immutable statics and consts, of this crate and of a library.

use kernite_test_library as library;
use kernite_tests::{conforms, panics_alike};

#[test]
fn tables_of_references() {
    struct Entry {
        name: &'static str,
        values: &'static [f64],
        next: Option<&'static Entry>,
    }
    static WEIGHTS: [f64; 5] = [0.5, 1.5, 2.5, 3.5, 4.5];
    static LAST: Entry = Entry { name: "last", values: &[], next: None };
    static MIDDLE: Entry =
        Entry { name: "middle", values: WEIGHTS.split_at(2).1, next: Some(&LAST) };
    static ENTRIES: [&Entry; 3] =
        [&Entry { name: "a", values: &WEIGHTS, next: Some(&MIDDLE) }, &MIDDLE, &LAST];

    conforms(0..3, |start: usize| {
        let entries = || std::iter::successors(Some(ENTRIES[start]), |entry| entry.next);
        let sum: f64 = entries().flat_map(|entry| entry.values).sum();
        (
            sum,
            entries().map(|entry| entry.name.len()).sum::<usize>(),
            std::ptr::eq(ENTRIES[start], &MIDDLE),
        )
    });
}

#[test]
fn statics_that_refer_to_each_other() {
    struct State(u8, [&'static State; 2]);
    static EVEN: State = State(0, [&EVEN, &ODD]);
    static ODD: State = State(1, [&ODD, &EVEN]);

    conforms(0..40, |bits: usize| (0..6).fold(&EVEN, |state, n| state.1[bits >> n & 1]).0);
}

#[test]
fn consts_and_padded_statics() {
    const SQUARES: [u16; 20] = {
        let (mut squares, mut n) = ([0; 20], 0);
        while n < 20 {
            squares[n] = (n * n) as u16;
            n += 1;
        }
        squares
    };
    static MIXED: [(u8, Option<u64>, char); 3] =
        [(1, None, 'a'), (2, Some(1 << 40), 'ß'), (3, Some(0), '🦀')];

    conforms(0..20, |i: usize| (SQUARES[i], MIXED[i % 3]));
}

#[test]
fn a_librarys_functions_and_statics() {
    conforms(0..40, |n: usize| {
        let (name, table) = library::NAMED_TABLES[n % 2];
        let rounded = library::rounding(n.is_multiple_of(3))(n as f32 / 7.0);
        (
            library::collatz_steps(n as u64),
            library::PRIMES[n % 8],
            name.len(),
            table[n % 4],
            rounded,
        )
    });
}

#[test]
fn a_panic_in_a_library_names_the_librarys_line() {
    panics_alike([0, 7, 8], library::prime);
}

#[test]
fn wide_integers_and_alignment_in_statics_and_locals() {
    #[derive(Clone, Copy)]
    #[repr(C)]
    struct Mixed(u8, u128, u16);
    #[repr(align(128))]
    struct Aligned([Mixed; 2]);
    static TABLE: Aligned = Aligned([Mixed(1, u128::MAX - 1, 2), Mixed(3, 1 << 70, 4)]);

    conforms([(0, 0), (0, 1), (1, 0), (1, 1)], |(i, j): (usize, usize)| {
        let mut local = Aligned(TABLE.0);
        local.0[i].1 ^= 1 << 64;
        let chosen = [&TABLE, &local][i];
        let Mixed(a, b, c) = chosen.0[j];
        (a, b, c, std::hint::black_box(std::ptr::from_ref(chosen).addr()) % 128)
    });
}
