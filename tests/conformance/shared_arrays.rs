//! Indexed arrays that move to shared memory, whole or in part, and the pointers into them.

use std::array;
use std::hint::black_box;

use kernite::prelude::*;
use kernite_tests::samples::arrays;
use kernite_tests::{conforms, on_every_device, panics_alike};

/// Mixes the elements that `picks` name, in an array of `N`.
fn mixed<T: Copy, const N: usize>(picks: [u32; 12], make: impl Fn(u32) -> T) -> [T; 12] {
    let mut values = [make(7); N];
    for &[from, to] in picks[..black_box(12)].array_windows() {
        values[to as usize % N] = values[from as usize % N];
        values[from as usize % N] = make(to);
        values[N - 1 - to as usize % 3] = make(from);
    }
    picks.map(|it| values[it as usize % N])
}

#[test]
fn elements_of_each_size_fill_their_banks() {
    let picks = || arrays(130, 1 << 20);
    conforms(picks(), |it| mixed::<_, 100>(it, |x| x as u8));
    conforms(picks(), |it| mixed::<_, 41>(it, |x| [x as u8, (x >> 3) as u8, (x >> 7) as u8]));
    conforms(picks(), |it| mixed::<_, 20>(it, |x| (x as u16, x as f32)));
    conforms(picks(), |it| mixed::<_, 20>(it, |x| f64::from(x) / 3.0));
    conforms(picks(), |it| mixed::<_, 20>(it, |x| u128::from(x) * (u128::MAX >> 21)));
}

#[test]
fn an_element_lies_across_the_end_of_the_shared_part() {
    // The general entry point moves part of the fifth element, and a proved one part of the twentieth.
    let picks = || arrays(130, 40).into_iter().map(|it| it.map(|x| 3 + x % 18));
    conforms(picks(), |it| mixed::<_, 40>(it, |x| [x, !x, x * 3, x ^ 9, x << 8]));
    conforms(picks(), |it| {
        mixed::<_, 40>(it, |x| array::from_fn::<_, 20, _>(|i| x as u8 + i as u8))
    });
}

#[test]
fn two_rows_take_turns() {
    conforms(arrays::<6>(130, 24), |steps| {
        let (mut first, mut second) = ([1_u32; 24], [2; 24]);
        let (mut old, mut new) = (&mut first, &mut second);
        for &step in &steps[..black_box(5)] {
            for i in 0..step as usize {
                new[i] = old[i] + old[(i * 7 + 1) % 24];
            }
            std::mem::swap(&mut old, &mut new);
        }
        (old[steps[5] as usize], first[3], second[4])
    });
}

#[test]
fn a_search_finds_a_reference_or_nothing() {
    conforms(arrays::<14>(130, 9), |keys| {
        let (mut counts, mut len) = ([(0, 0_u32); 14], 0);
        for &key in &keys[..keys[0] as usize] {
            match counts[..len].iter_mut().find(|it| it.0 == key) {
                Some(found) => found.1 += key,
                None => (counts[len], len) = ((key, 1), len + 1),
            }
        }
        let mut rest = counts[..len].iter();
        let odd = black_box(3_u32).checked_sub(keys[1]).and_then(|_| rest.find(|it| it.1 % 2 == 1));
        (odd.copied(), rest.len(), counts[..len].iter().max_by_key(|it| it.1).copied())
    });
}

#[test]
fn a_full_stack_faults() {
    panics_alike([0, 19, 20, 21_usize], |pushes| {
        let mut stack = [0_u32; 20];
        for len in 0..pushes {
            stack[len] = stack[len / 2] + 1;
        }
        stack[pushes / 2]
    });
}

/// A permutation of its own, which each thread builds while the others do.
fn permuted(seed: usize, turns: usize) -> u32 {
    let mut order: [u32; 80] = array::from_fn(|i| (i + seed) as u32);
    for turn in 0..turns {
        order.swap(turn % 80, (seed * 7 + turn * turn) % 80);
    }
    order[seed % 80]
}

#[kernel(block = (5, 3, 7))]
fn beside_own_memory(turns: usize, results: &[Slot<u32>]) {
    let (cells, rank) = (shared!([Slot<u32>; 10_000]), thread::rank());
    cells[rank * 95].set(rank as u32);
    block::sync();
    let own = permuted(thread::global_index(), turns);
    results[thread::global_index()].set(own + cells[(104 - rank) * 95].get());
}

#[test]
fn each_thread_of_a_block_with_three_axes_has_its_own() {
    on_every_device(|device| {
        let mut results = device.zeroed(210)?;
        beside_own_memory::launch(device, Grid::new(2, (5, 3, 7)), 90, &mut results)?;
        let expected = (0..210).map(|i| permuted(i, 90) + 104 - i as u32 % 105);
        assert_eq!(results.to_vec()?, Vec::from_iter(expected));
        Ok(())
    });
}

#[kernel]
fn in_any_block(turns: usize, results: &[Slot<u32>]) {
    results[thread::global_index()].set(permuted(thread::global_index(), turns));
}

#[test]
fn the_launch_chooses_the_block() {
    on_every_device(|device| {
        for block in [(1, 1, 1), (7, 5, 3), (32, 32, 1)] {
            let len = 2 * block.0 * block.1 * block.2;
            let mut results = device.zeroed(len)?;
            in_any_block::launch(device, Grid::new(2, block), 50, &mut results)?;
            assert_eq!(results.to_vec()?, Vec::from_iter((0..len).map(|i| permuted(i, 50))));
        }
        Ok(())
    });
}
