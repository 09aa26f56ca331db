//! Local arrays that become registers, lose their first values, or are reached by a chosen reference.

use std::array;
use std::hint::black_box;

use kernite_tests::samples::{arrays, pairs};
use kernite_tests::{conforms, panics_alike};

/// Reads, writes and swaps the elements that `moves` name, in an array of four.
fn shuffled<T: Copy>(moves: [u32; 6], make: impl Fn(u32) -> T) -> (T, [T; 4]) {
    let [a, b, c, d, e, _] = moves.map(|it| it as usize % 4);
    let mut values = array::from_fn(|i| make(moves[i] * 4 + i as u32));
    let read = values[a];
    values[b] = make(moves[5]);
    values.swap(c, d);
    values[e] = values[c];
    (read, values)
}

#[test]
fn elements_of_odd_sizes_and_with_padding() {
    let moves = || arrays(100, 1 << 20);
    conforms(moves(), |it| shuffled(it, |x| x as u8));
    conforms(moves(), |it| shuffled(it, |x| [x as u8, (x >> 3) as u8, (x >> 7) as u8]));
    conforms(moves(), |it| shuffled(it, |x| [x as u16, (x >> 3) as u16, (x >> 7) as u16]));
    conforms(moves(), |it| shuffled(it, |x| (x as u8, u64::from(x) << 30)));
    conforms(moves(), |it| shuffled(it, |x| (x % 3 > 0).then_some(x as f32)));
    conforms(moves(), |it| shuffled(it, |x| [x, !x, x / 3, x * 5, 1]));
}

#[test]
fn an_element_is_the_index_of_another() {
    conforms(arrays::<5>(60, 4), |numbers| {
        let [a, b, c, d, start] = numbers.map(|it| it as usize);
        let mut next = [a, b, c, d];
        next[next[start]] = start;
        let mut at = start;
        for _ in 0..black_box(3) {
            at = next[next[at]];
        }
        (next[next[next[start]]], at)
    });
}

#[test]
fn rows_are_swapped_to_bring_the_largest_up() {
    conforms(arrays::<16>(60, 50), |numbers| {
        let mut rows: [[u32; 4]; 4] = array::from_fn(|y| array::from_fn(|x| numbers[y * 4 + x]));
        for column in 0..4 {
            let largest = (column..4).max_by_key(|&y| rows[y][column]).unwrap();
            rows.swap(column, largest);
            rows[largest][column] += 1;
        }
        rows
    });
}

struct Stack<T> {
    items: [T; 24],
    len: usize,
}

impl<T: Copy> Stack<T> {
    fn push(&mut self, item: T) {
        self.items[self.len] = item;
        self.len += 1;
    }

    fn pop(&mut self) -> Option<T> {
        self.len = self.len.checked_sub(1)?;
        Some(self.items[self.len])
    }
}

/// Pushes and pops by the bits of `steps`, twice over. `odd` is what it does for one step in four.
fn stacked(mut steps: u32, len: usize, odd: impl Fn(&mut Stack<[u32; 2]>, u32) -> u32) -> u32 {
    let mut hash = 0_u32;
    for round in 0..black_box(2) {
        let mut stack = Stack { items: [[round + 7; 2]; 24], len };
        for _ in 0..black_box(8) {
            hash = hash.wrapping_mul(31);
            match steps % 4 {
                0 | 1 => stack.push([steps, hash]),
                2 => hash ^= stack.pop().map_or(1, |[a, b]| a ^ b),
                _ => hash ^= odd(&mut stack, steps),
            }
            steps /= 4;
        }
    }
    hash
}

#[test]
fn a_stack_keeps_the_first_values_that_it_reads() {
    let steps = || arrays(60, u32::MAX).into_iter().map(|[it]| it);
    conforms(steps(), |it| stacked(it, 0, |_, _| 0));
    conforms(steps(), |it| stacked(it, 3, |_, _| 0));
    conforms(steps(), |it| stacked(it, it as usize % 5, |_, _| 0));
    conforms(steps(), |it| stacked(it, 0, |stack, _| stack.items[stack.len][0]));
    conforms(steps(), |it| stacked(it, 0, |stack, _| stack.items[2][1]));
    conforms(steps(), |it| {
        stacked(it, 0, |stack, value| {
            stack.items[stack.len][0] = value;
            stack.len += 1;
            0
        })
    });
}

#[test]
fn a_full_stack_faults_before_its_length_is_overwritten() {
    panics_alike([0, 0x22, u32::MAX], |it| stacked(it, 18, |_, _| 0));
}

#[test]
fn a_reference_is_chosen_among_variables() {
    conforms(arrays::<5>(60, 9), |[mut a, mut b, mut c, which, turns]| {
        let (mut front, mut back) = (&mut a, &mut b);
        for turn in 0..turns {
            *front += *back + turn;
            std::mem::swap(&mut front, &mut back);
        }
        *[&mut a, &mut b, &mut c].into_iter().max_by_key(|it| **it % 4).unwrap() += 100;
        let mut best = [a, b, c, 50];
        best.sort_unstable();
        let mut place = 3;
        while place > 0 && best[place - 1] > which {
            best[place] = best[place - 1];
            place -= 1;
        }
        best[place] = which;
        best
    });
}

/// The two arrays never live at once, so they may share their memory.
#[test]
fn a_reference_is_chosen_between_temporaries() {
    conforms(pairs(0..6_u32), |(a, b)| {
        let chosen = if a < b { &mut filled(a) } else { &mut filled(b + 100) };
        chosen[1] += 1000;
        chosen[2] = chosen[1] * 2;
        *black_box(chosen)
    });
}

#[inline(never)]
fn filled(first: u32) -> [u32; 12] {
    array::from_fn(|i| first + i as u32)
}

#[test]
fn the_largest_of_a_long_array_is_taken_out_in_turn() {
    conforms(0..40_u32, |seed| {
        let mut scores: [u32; 24] =
            std::array::from_fn(|k| (seed + 3).wrapping_pow(k as u32 + 1) % 17);
        [(); 3].map(|()| {
            let (place, &score) = scores.iter().enumerate().max_by(|a, b| a.1.cmp(b.1)).unwrap();
            scores[place] = 0;
            (place, score)
        })
    });
}

/// Written out, this has a chain of choices that SROA doubles at each link.
#[test]
fn two_runs_of_a_long_array_are_merged() {
    conforms(0..9_usize, |seed| {
        let mut records: [(i64, usize); 40] =
            std::array::from_fn(|k| ((k * k * seed % 23) as i64, k));
        let picked = records[seed * 7 % 40];
        for middle in 0..2 {
            let old = records;
            let (mut left, mut right) = old.split_at(middle);
            for slot in &mut records {
                let is_left = right.is_empty() || !left.is_empty() && left[0].0 <= right[0].0;
                let side = if is_left { &mut left } else { &mut right };
                (*slot, *side) = (side[0], &side[1..]);
            }
        }
        (picked, records.iter().fold(0_usize, |hash, it| hash.wrapping_mul(31) ^ it.1))
    });
}

#[test]
fn elements_move_within_their_array() {
    conforms(arrays::<8>(30, 1000), |mut values| {
        for turn in 0..values[0] % 5 {
            values.copy_within(1.., 0);
            values[7] = turn;
            values.rotate_right(3);
            values.copy_within(..5, 2);
        }
        values
    });
    conforms(arrays::<9>(60, 50), |items| {
        let (mut least, mut bytes) = ([u32::MAX; 6], [u8::MAX; 7]);
        for item in items {
            if let Some(place) = least.iter().position(|&it| item < it) {
                least.copy_within(place..5, place + 1);
                least[place] = item;
            }
            let gone = item as usize % 7;
            bytes.copy_within(gone + 1.., gone);
            bytes[6] = item as u8;
        }
        (least, bytes)
    });
    panics_alike(pairs(0..6_usize), |(start, end)| {
        let mut values = [1_u16, 2, 3, 4, 5];
        values.copy_within(start..end, start + 1);
        values
    });
}

#[test]
fn the_rows_of_a_matrix_trade_places() {
    conforms(arrays::<36>(20, 97), |entries| {
        let mut rows: [[u64; 6]; 6] =
            array::from_fn(|i| array::from_fn(|j| entries[6 * i + j].into()));
        for j in 0..6 {
            let pivot = (j..6).max_by(|&a, &b| rows[a][j].cmp(&rows[b][j])).unwrap_or(j);
            rows.swap(j, pivot);
            rows[5][j] += rows[j][5];
        }
        rows
    });
}

#[test]
fn equal_arrays_differ_in_no_byte() {
    fn compared<const N: usize>(place: usize) -> bool {
        let first: [u8; N] = black_box(array::from_fn(|i| i as u8));
        let second = array::from_fn(|i| if i == place { 200 } else { i as u8 });
        first == black_box(second)
    }
    conforms(0..34_usize, |at| [compared::<3>, compared::<12>, compared::<19>].map(|it| it(at)));
    conforms(arrays::<10>(200, 2), |bits| (bits[..5] == bits[5..], bits[1..4] == bits[6..9]));
}
