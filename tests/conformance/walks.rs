//! Loops over buffers, which the passes for speed reshape. A release build has the most of that.

use std::cell::Cell;
use std::hint::black_box;

use kernite::prelude::*;
use kernite_tests::{catch_panic, fault_of, on_every_device};

/// Each thread gets a table, a list of indices and its own number.
trait Walk: Fn(&[u32], &[u32], usize) -> u64 + Copy + Send + Sync + 'static {}

impl<F: Fn(&[u32], &[u32], usize) -> u64 + Copy + Send + Sync + 'static> Walk for F {}

#[kernel(exact)]
fn each(
    walk: impl Fn(&[u32], &[u32], usize) -> u64,
    table: &[u32],
    list: &[u32],
    results: Disjoint<u64>,
) {
    for (i, result) in results {
        *result = walk(table, list, i);
    }
}

/// Asserts that the `threads` get the host's results, or that they fault at a line at which it panics.
#[track_caller]
fn agrees_on(table: &[u32], list: &[u32], threads: usize, walk: impl Walk) {
    let on_host = Vec::from_iter((0..threads).map(|i| catch_panic(|| walk(table, list, i))));
    let lines = Vec::from_iter(on_host.iter().filter_map(|it| Some(it.as_ref().err()?.line)));
    on_every_device(|device| {
        let (inputs, mut results) =
            ([device.upload(table)?, device.upload(list)?], device.zeroed(threads)?);
        let launched =
            each::launch(device, Grid::cover(threads), walk, &inputs[0], &inputs[1], &mut results);
        if lines.is_empty() {
            launched?;
            let expected = Vec::from_iter(on_host.iter().flatten().copied());
            assert_eq!(results.to_vec()?, expected, "for {table:?} and {list:?}");
        } else {
            let fault = fault_of(device, launched);
            assert!(lines.contains(&fault.line()), "{fault} for {table:?} and {list:?}");
        }
        Ok(())
    });
}

fn numbers(len: u32, below: u32) -> Vec<u32> {
    (0..len).map(|i| ((i + len).wrapping_mul(0x9e37_79b1) >> 9) % below).collect()
}

/// The list's numbers are indices of the table.
#[track_caller]
fn agrees(walk: impl Walk) {
    for len in [0, 1, 2, 7, 45] {
        agrees_on(&numbers(len, 12), &numbers(2 * len, len), 50, walk);
    }
}

/// Tells the order of the values too.
fn mix(hash: u64, value: u32) -> u64 {
    (hash ^ u64::from(value)).wrapping_mul(0x0100_0000_01b3).wrapping_add(1)
}

fn in_turns(items: impl Iterator<Item = u32>) -> u64 {
    let mut hash = 0;
    for item in items {
        hash = mix(hash, item);
    }
    hash
}

#[test]
fn a_first_step_differs_from_the_others() {
    agrees(|table, _, i| in_turns(table.iter().copied().skip(i % 9).step_by(1 + i / 9)));
    agrees(|table, list, i| {
        in_turns(table.iter().zip(list.iter().skip(i)).map(|(a, b)| a + b).skip(i % 3))
    });
    agrees(|table, _, i| in_turns(table.iter().rev().step_by(1 + i % 4).skip(i / 8).copied()));
}

#[test]
fn a_filter_is_asked_once_of_each_item() {
    agrees(|table, _, i| {
        let mut asked = 0;
        let kept = table.iter().skip(i % 5).step_by(1 + i / 20).filter(|&&it| {
            asked = mix(asked, it);
            it > i as u32 % 12
        });
        in_turns(kept.copied()) ^ asked
    });
    agrees(|table, list, i| {
        let mut hash = 0;
        for (n, rest) in list.iter().filter_map(|it| it.checked_sub(i as u32)).enumerate() {
            for &value in table.iter().filter(|&&it| it % 3 == rest % 3).take(n) {
                hash = mix(hash, value);
            }
            if rest == 5 {
                break;
            }
        }
        hash
    });
}

fn root(value: u32, i: usize) -> Option<u32> {
    let square = value * value + i as u32;
    (0..=value + 2).find(|it| it * it * black_box(1) >= square).filter(|it| it % 3 != 0)
}

#[test]
fn a_reduction_after_a_filter_keeps_its_order() {
    agrees(|table, _, i| {
        table
            .iter()
            .filter_map(|&it| root(it, i))
            .reduce(|a, b| a.rotate_left(3) ^ b)
            .map_or(u64::MAX, u64::from)
    });
    agrees(|table, _, i| {
        let roots =
            || table.iter().enumerate().filter_map(|(place, &it)| Some((root(it, i)?, place)));
        let ends = [roots().min_by_key(|it| it.0), roots().max_by(|a, b| a.0.cmp(&b.0))];
        in_turns(ends.into_iter().flatten().flat_map(|(root, place)| [root, place as u32]))
    });
}

fn odd_after(table: &[u32], i: usize) -> impl Iterator<Item = u32> {
    table.iter().skip(i % 7).map(move |it| it + i as u32).filter(|it| it % 2 == 1)
}

#[test]
fn a_reduction_after_a_filter_has_items_of_any_shape() {
    agrees(|table, _, i| {
        let small = odd_after(table, i).map(|it| [it as u8, 1, i as u8]);
        let small = small.reduce(|[a, b, c], [d, ..]| [b, c.wrapping_mul(3) ^ d, a]);
        let large = odd_after(table, i).enumerate().map(|(n, it)| (it as u8, n as u64, it as u16));
        let large = large.reduce(|a, b| if b.0 % 5 < a.0 % 5 { b } else { (a.0, a.1, a.2 ^ b.2) });
        let wide = odd_after(table, i).map(u128::from).reduce(|a, b| a.rotate_right(13) ^ b);
        let flag = odd_after(table, i).map(|it| it > 20).reduce(|a, b| !a | b);
        let (small, large) = (small.unwrap_or_default(), large.unwrap_or_default());
        let wide = wide.map_or(7, |it| (it >> 100) as u32 ^ it as u32);
        let rest =
            [large.0.into(), large.1 as u32, large.2.into(), wide, flag.map_or(2, u32::from)];
        in_turns(small.into_iter().map(u32::from).chain(rest))
    });
    agrees(|table, _, i| {
        let ranked = (0..table.len()).filter_map(|it| Some((root(table[it], i)? as u16, it)));
        let own = [3, i as u32, 8, 21].into_iter().filter(|it| it % 3 == i as u32 % 3).max();
        ranked.min().map_or(0, |(root, place)| mix(place as u64, root.into()))
            ^ own.map_or(0, u64::from)
    });
}

#[test]
fn a_reduction_after_a_filter_keeps_its_closure() {
    agrees(|table, _, i| {
        let (mut own, mut calls, mut lent) = (i as u32, 0, 0);
        let mut count = |a: u32, b| {
            lent += a;
            a ^ b
        };
        let totals = [
            odd_after(table, i).reduce(move |a, b| {
                own += b;
                a ^ own
            }),
            odd_after(table, i).min_by(|a, b| {
                calls += a;
                (a % 5).cmp(&(b % 5))
            }),
            odd_after(table, i).max_by(|a, b| (a % 3 + i as u32 % 2).cmp(&(b % 3))),
            odd_after(table, i).reduce(&mut count),
            odd_after(table, i).reduce(u32::wrapping_sub),
        ];
        in_turns(totals.into_iter().flatten().chain([calls, lent]))
    });
}

#[test]
fn a_reduction_drops_its_closure_as_it_left_it() {
    struct Marks<'a>(&'a Link<'a>);
    struct Link<'a>(Cell<u32>, Option<&'a Link<'a>>);
    impl Marks<'_> {
        fn advance(&mut self) {
            self.0 = self.0.1.unwrap_or(self.0);
        }
    }
    impl Drop for Marks<'_> {
        fn drop(&mut self) {
            self.0.0.update(|it| it + 1);
        }
    }
    agrees(|table, _, i| {
        let last = Link(Cell::new(0), None);
        let first = Link(Cell::new(0), Some(&last));
        let mut marks = Marks(&first);
        let marked = odd_after(table, i).inspect(|_| drop(Marks(&last)));
        let total = marked.reduce(move |a, b| {
            marks.advance();
            a ^ b
        });
        in_turns(total.into_iter().chain([first.0.get(), last.0.get()]))
    });
}

#[test]
fn a_reduction_after_a_filter_takes_no_more_items() {
    agrees(|table, list, i| {
        let (mut rest, mut short) = (list.iter(), table.iter());
        let pairs = rest.by_ref().zip(table).filter(|it| *it.0 > i as u32 % 4).min();
        let few = short.by_ref().filter(|&&it| it > i as u32 % 9).take(3).max();
        let found = [pairs.map(|it| it.1), few, rest.next(), short.next()];
        in_turns(found.into_iter().map(|it| it.map_or(99, |&it| it)))
    });
}

#[test]
fn a_slice_is_eaten_from_both_ends() {
    agrees(|mut table, _, i| {
        let (mut hash, mut saved) = (i as u64, None);
        loop {
            table = match table {
                [0, rest @ ..] => *saved.insert(rest),
                [1, ..] if saved.is_some() => saved.take().unwrap().get(3..).unwrap_or_default(),
                [first, middle @ .., last] if (first + last + i as u32).is_multiple_of(3) => middle,
                [first, rest @ ..] if first % 2 == 0 => rest,
                [rest @ .., _] => rest,
                [] => return hash,
            };
            hash = mix(hash, table.len() as u32);
        }
    });
    agrees(|table, _, i| {
        let mut parts = table.split(|&it| it == i as u32 % 12);
        let last = parts.next_back().map_or(0, <[u32]>::len) as u64;
        last ^ in_turns(parts.map(|part| part.iter().sum::<u32>() << 8 | part.len() as u32))
    });
}

#[test]
fn a_pointer_may_wrap_out_of_its_buffer() {
    agrees(|table, _, i| {
        let (mut cursor, mut hash) = (table.as_ptr().wrapping_add((i % 4) << 32), 0);
        while cursor != table.as_ptr() {
            cursor = cursor.wrapping_sub(1 << (28 + i % 3));
            hash = mix(hash, 1);
        }
        hash
    });
}

#[test]
fn each_branch_of_a_loop_leaves_with_its_own_values() {
    agrees(|table, list, i| {
        let mut hash = 0;
        'starts: for &start in list.iter().take(4) {
            let (mut at, mut left) = (start as usize, i as u32);
            while let Some(&value) = table.get(at) {
                match value % 3 {
                    0 if value + 9 == left => return mix(hash, at as u32),
                    0 => at += 1,
                    1 => match left.checked_sub(value) {
                        Some(rest) => (at, left) = (at / 2, rest),
                        None => continue 'starts,
                    },
                    _ if left % 7 == 0 => break 'starts,
                    _ => (at, left) = (at + 2, left - 1),
                }
                hash = mix(hash, left);
            }
        }
        !hash
    });
}

fn gather(table: &[u32], list: &[u32], edges: std::ops::Range<usize>) -> u64 {
    let mut hash = 0;
    for edge in edges {
        let column = list[edge] as usize;
        hash = mix(hash, table[column]);
    }
    hash
}

#[test]
fn a_gather_takes_any_number_of_turns() {
    agrees(|table, list, i| gather(table, list, (i / 4).min(list.len())..i.min(list.len())));
}

/// Here `table[0]` ends the loop, so that no launch can prove a check.
#[test]
fn a_gather_faults_at_its_first_bad_index_and_loads_nothing_past_its_list() {
    for turns in [4, 5, 9] {
        for len in turns - 4..=turns {
            for wrong in 0..=len {
                let list = Vec::from_iter((0..len).map(|it| if it == wrong { 3 } else { it % 3 }));
                agrees_on(&[turns, 5, 6], &list, 1, |table, list, i| {
                    gather(table, list, i..table[0] as usize)
                });
            }
        }
    }
}

#[test]
fn a_check_that_passed_may_be_all_that_allows_a_later_load() {
    for table in [&[][..], &[7], &[7, 8]] {
        agrees_on(table, &[0, 1], 1, |table, list, i| {
            let first = table[list[i] as usize];
            let second = table[table[0] as usize - 7];
            let third = table[list[i + 1] as usize];
            u64::from(first + second + third)
        });
    }
}

#[test]
fn a_stencil_stays_within_its_box_or_faults() {
    fn stencil(cells: &[u32], [nx, ny, nz]: [usize; 3], cell: usize) -> u64 {
        let mut sum = 0;
        for (place, size, stride) in
            [(cell % nx, nx, 1), (cell / nx % ny, ny, nx), (cell / (nx * ny), nz, nx * ny)]
        {
            if place > 0 {
                sum += cells[cell - stride];
            }
            if place + 1 < size {
                sum += 3 * cells[cell + stride];
            }
        }
        sum.into()
    }

    fn agrees_for(sizes: [usize; 3], missing: usize) {
        let count = sizes.iter().product::<usize>();
        agrees_on(&numbers((count - missing) as u32, 99), &[], count, move |cells, _, i| {
            stencil(cells, sizes, i)
        });
    }

    for sizes in [[1, 1, 2], [2, 1, 1], [1, 3, 1], [4, 3, 2], [5, 7, 9]] {
        (0..2).for_each(|missing| agrees_for(sizes, missing));
    }
}

#[test]
fn a_zip_jumps_to_its_shorter_end() {
    agrees(|table, list, i| {
        in_turns(table.iter().zip(list).skip(i % 11).step_by(1 + i / 11).map(|(a, b)| a * 50 + b))
    });
    agrees(|table, list, i| {
        let mut both = list.iter().zip(table);
        in_turns(
            [both.nth(i), both.nth(1), both.next()].into_iter().flatten().map(|it| it.0 + it.1),
        )
    });
}

#[test]
fn the_best_item_keeps_its_key_and_its_ties() {
    agrees(|table, list, i| {
        let key = |at: &&u32| (table[**at as usize] as f32 - i as f32).abs();
        let order = |a: &(usize, &u32), b: &(usize, &u32)| key(&a.1).total_cmp(&key(&b.1));
        let best = [list.iter().enumerate().max_by(order), list.iter().enumerate().min_by(order)];
        in_turns(best.into_iter().flatten().map(|it| it.0 as u32))
    });
    // One item is never compared, so its key cannot fault.
    for list in [&[9][..], &[9, 0], &[0, 1, 9]] {
        agrees_on(&[4, 5], list, 1, |table, list, _| {
            let order = |a: &&u32, b: &&u32| table[**a as usize].cmp(&table[**b as usize]);
            list.iter().max_by(order).map_or(0, |&it| it.into())
        });
    }
}

#[test]
fn a_strided_fold_ends_at_its_end() {
    agrees(|table, _, i| (i % 8..table.len()).step_by(8).fold(0, |hash, at| mix(hash, table[at])));
    agrees(|table, _, i| table[table.len().min(i)..].iter().fold(0, |hash, &it| mix(hash, it)));
    agrees(|table, _, i| (i..table.len() + 1).step_by(3).fold(0, |hash, at| mix(hash, table[at])));
}

#[test]
fn an_inner_loop_that_a_check_ends() {
    let retreat = |table: &[u32], list: &[u32], i: usize| {
        let (mut top, mut hash) = (table.len() - 1, 0);
        for &limit in list {
            while table[top] > limit + i as u32 {
                top = top.wrapping_sub(1);
            }
            hash = mix(hash, top as u32);
        }
        hash
    };
    for table in [[0, 3, 4, 9, 30], [2, 3, 4, 9, 30], [7, 7, 7, 7, 7]] {
        agrees_on(&table, &[40, 9, 8, 8, 3, 1], 40, retreat);
    }
}
