//! Numbers that are kept or computed in fewer bits than their type has.

use std::hint::black_box;

use kernite_tests::samples::{arrays, pairs};
use kernite_tests::{conforms, panics_alike};

/// Follows the links that it makes, of which none is more than `MOST`.
fn linked<const MOST: usize>(picks: [u32; 10]) -> [Option<usize>; 10] {
    let (mut links, mut at) = ([None; 24], 0);
    for &pick in &picks[..black_box(10)] {
        links[at] = (pick % 5 > 0).then_some(MOST - (pick as usize % 3).min(MOST));
        links[pick as usize % 24] = links[(at + 1) % 24].or(links[at]);
        at = pick as usize / 24 % 24;
    }
    picks.map(|it| links[it as usize % 24])
}

#[test]
fn stored_numbers_at_the_limit_of_each_width() {
    let picks = || arrays(70, 1 << 20);
    conforms(picks(), linked::<255>);
    conforms(picks(), linked::<256>);
    conforms(picks(), linked::<65_536>);
    conforms(picks(), linked::<{ u32::MAX as usize }>);
    conforms(picks(), linked::<{ 1 << 32 }>);
}

#[test]
fn stored_counts_outgrow_each_width() {
    conforms(pairs([3, 9, 17, 33, 63_usize]), |(turns, start)| {
        let mut sizes = [1_usize; 20];
        for turn in 0..turns {
            sizes[(start + turn + 1) % 20] = sizes[(start + turn) % 20] * 2 + 1;
        }
        sizes[(start + turns) % 20]
    });
}

/// Each of `TURNS` turns stores its own number, and one of those is then an index.
fn by_stored_turn<const TURNS: usize>(picks: [u32; 2]) -> u32 {
    let (mut owners, mut totals) = ([0; 20], [0; 12]);
    for turn in 0..TURNS {
        for step in 0..picks[0] as usize % 3 + 1 {
            owners[(turn + step) % 20] = turn;
            totals[owners[(picks[1] as usize + step) % 20]] += picks[0];
        }
    }
    totals[picks[1] as usize % 12]
}

#[test]
fn a_stored_index_that_can_be_one_too_large_keeps_its_check() {
    conforms(arrays(30, 20), by_stored_turn::<12>);
    panics_alike([[1, 3], [0, 12], [2, 11]], by_stored_turn::<13>);
}

#[test]
fn a_small_struct_goes_round_a_loop() {
    conforms(arrays::<9>(40, 1 << 16), |values| {
        let values = values[..values[8] as usize % 9].iter().map(|&it| it as i16);
        let extremes =
            values.clone().fold((i16::MAX, i16::MIN, false), |(least, most, is_odd), it| {
                (least.min(it), most.max(it), is_odd != (it < 0))
            });
        let bytes = values.fold([1_u8, 2, 3], |[a, b, c], it| {
            if it % 3 == 0 { [a, b, c] } else { [c ^ it as u8, a.wrapping_add(b), b >> 1] }
        });
        (extremes, bytes)
    });
}

#[test]
fn a_small_index_takes_a_signed_step() {
    let steps = [i16::MIN, -300, -2, -1, 0, 1, i16::MAX];
    conforms(
        [0, 1, 2, 299, 300, u16::MAX].into_iter().flat_map(|it| steps.map(|step| (it, step))),
        |(index, step)| {
            let (index, step) = (usize::from(index), isize::from(step));
            let sums = (index.saturating_add_signed(step), index.checked_add_signed(step));
            (sums, index.overflowing_add_signed(step), index.wrapping_add_signed(step) < index)
        },
    );
}
