//! Each pass for speed leaves its mark on the PTX of a release build.

use std::cmp::Ordering;

use kernite::prelude::*;

/// The entry points of the kernel `name`: the general one, and then the proved ones from the fastest.
#[track_caller]
fn entries(name: &str) -> Vec<&'static str> {
    let name = format!("::speed::{name}");
    let kernel = kernite::kernels().into_iter().find(|kernel| kernel.name().ends_with(&name));
    kernite_tests::entry_points(kernel.unwrap(), 90)
}

/// Asserts how often each word is in the fastest entry point of the kernel `name`.
#[track_caller]
fn assert_counts(name: &str, expected: &[(&str, usize)]) {
    let all = entries(name);
    let ptx = all.get(1).unwrap_or(&all[0]);
    let counts = expected.iter().map(|&(word, _)| (word, ptx.matches(word).count()));
    assert_eq!(Vec::from_iter(counts), expected, "{ptx}");
}

/// A kernel reports a fault with this.
const FAULT: &str = "atom.";

#[kernel]
fn strided(len: usize, from: &[f32], to: &[Slot<f32>]) {
    let mut sum = 0.0;
    for i in (thread::global_index()..len).step_by(grid::threads()) {
        sum += from[i];
    }
    to[thread::global_index()].set(sum);
}

#[kernel]
#[allow(clippy::needless_range_loop)]
fn inclusive(last: usize, from: &[f32], to: Disjoint<f32>) {
    for (i, to) in to {
        for j in i..=last {
            *to += from[j];
        }
    }
}

#[test]
fn strided_and_inclusive_loops_lose_their_checks() {
    for name in ["strided", "inclusive"] {
        assert!(entries(name)[0].contains(FAULT));
        assert_counts(name, &[(FAULT, 0), ("div.u64", 0)]);
    }
    // Only a loop that can be counted is unrolled.
    assert!(entries("inclusive")[1].matches("ld.global.nc").count() >= 4);
}

#[kernel]
fn search(sorted: &[u32], keys: Disjoint<u32>) {
    for (_, key) in keys {
        let (mut low, mut high) = (0, sorted.len());
        while low < high {
            let middle = (low + high) / 2;
            match sorted[middle].cmp(key) {
                Ordering::Less => low = middle + 1,
                Ordering::Equal => break,
                Ordering::Greater => high = middle,
            }
        }
        *key = low as u32;
    }
}

#[test]
fn a_three_way_comparison_makes_no_number() {
    assert_counts("search", &[(".b16", 0)]);
}

#[kernel]
fn pivot(matrices: Disjoint<[[f32; 4]; 4]>) {
    for (_, matrix) in matrices {
        let mut rows = *matrix;
        for x in 0..2 {
            let largest = (x..4).max_by_key(|&y| rows[y][x].to_bits()).unwrap();
            rows.swap(x, largest);
        }
        *matrix = rows;
    }
}

#[kernel]
fn tally(keys: &[u8], to: Disjoint<[u32; 4]>) {
    for (_, to) in to {
        let mut counts = [0; 4];
        keys.iter().for_each(|&key| counts[usize::from(key) % 4] += 1);
        *to = counts;
    }
}

#[kernel]
fn balance(weights: &[u32], to: Disjoint<[u32; 3]>) {
    for (_, to) in to {
        let [mut a, mut b, mut c] = *to;
        for weight in weights {
            *[&mut a, &mut b, &mut c].into_iter().min_by_key(|it| **it).unwrap() += weight;
        }
        *to = [a, b, c];
    }
}

#[test]
fn short_arrays_and_chosen_variables_are_registers() {
    for name in ["pivot", "tally", "balance"] {
        assert_counts(name, &[(".local", 0)]);
    }
}

#[kernel]
fn walk(children: &[[u32; 2]], to: Disjoint<u32>) {
    struct Stack {
        items: [u32; 64],
        len: usize,
    }

    for (i, to) in to {
        let (mut stack, mut at) = (Stack { items: [0; 64], len: 0 }, i as u32);
        loop {
            let [left, right] = children[at as usize];
            if left != 0 {
                stack.items[stack.len] = right;
                (stack.len, at) = (stack.len + 1, left);
            } else if stack.len > 0 {
                stack.len -= 1;
                (at, *to) = (stack.items[stack.len], *to + right);
            } else {
                break;
            }
        }
    }
}

#[test]
fn a_stack_is_only_pushed_and_popped_in_memory() {
    assert_counts("walk", &[("st.shared", 1), ("ld.shared", 1), (".local", 0)]);
}

#[test]
fn each_check_in_a_loop_has_its_own_exit() {
    // `children`, the push and the pop.
    assert_counts("walk", &[(FAULT, 3)]);
}

#[kernel(block = 64)]
fn smooth(rounds: usize, to: Disjoint<u32>) {
    let (mut from, mut next) = (shared!([Slot<u32>; 64]), shared!([Slot<u32>; 64]));
    let own = thread::rank();
    from[own].set(own as u32);
    for _ in 0..rounds {
        block::sync();
        next[own].set(from[own].get() + from[own ^ 1].get());
        std::mem::swap(&mut from, &mut next);
    }
    to.into_iter().for_each(|(_, to)| *to = from[own].get());
}

#[test]
fn swapped_references_keep_their_space() {
    assert_counts("smooth", &[("cvta.shared", 0), ("ld.b32", 0), ("st.b32", 0)]);
}

#[kernel]
fn march(points: Disjoint<f32>) {
    for (_, point) in points {
        let mut depth = *point;
        for _ in 0..96 {
            let distance = (depth * depth + 1.0).sqrt() - 0.9 * depth - 0.3;
            if distance < 0.001 {
                break;
            }
            depth += distance;
            if depth > 50.0 {
                break;
            }
        }
        *point = depth;
    }
}

#[test]
fn a_long_loop_with_early_exits_is_not_written_out() {
    let copies = entries("march")[0].matches("sqrt.").count();
    assert!((1..=8).contains(&copies), "{copies}");
}

#[kernel]
fn turn(from: &[[f32; 4]], to: Disjoint<[f32; 4]>) {
    for (i, to) in to {
        let [a, b, c, d] = from[i];
        *to = [b, -a, d, -c];
    }
}

#[test]
fn only_the_fitted_entry_has_wide_accesses_and_no_loop() {
    let [_, fitted, other] = entries("turn")[..] else { panic!("not three") };
    let loads = |ptx: &str| ptx.matches("ld.global").count();
    assert!(loads(fitted) == 1 && loads(other) >= 4, "{fitted}{other}");
    assert_counts("turn", &[("st.global", 1), ("bra", 1), (FAULT, 0)]);
    assert!(!other.contains(FAULT), "{other}");
}

#[kernel]
fn gather(places: &[u32], from: &[f32], to: Disjoint<f32>) {
    for (i, to) in to {
        let place = places[i] as usize;
        *to = from[place] + from[place * 2];
    }
}

#[test]
fn a_loaded_index_and_what_its_check_bounds_have_32_bits() {
    assert_counts("gather", &[("64 \t%p", 0), (FAULT, 1)]);
}

#[kernel]
fn sum_rows(starts: &[u32], columns: &[u32], x: &[f32], sums: Disjoint<f32>) {
    for (row, sum) in sums {
        *sum = (starts[row]..starts[row + 1]).map(|k| x[columns[k as usize] as usize]).sum();
    }
}

#[test]
fn the_loads_of_four_turns_of_a_gather_have_no_branch_between_them() {
    let runs = entries("sum_rows")[1].split("bra").map(|run| run.matches("ld.global.nc").count());
    // The columns, and then the elements.
    assert_eq!(runs.filter(|&loads| loads == 4).count(), 2, "{}", entries("sum_rows")[1]);
}

#[kernel]
fn count_letters(text: &[u8], starts: &[u32], counts: Disjoint<u32>) {
    for (i, count) in counts {
        let mut letters = text[starts[i] as usize..].iter();
        while let Some(&letter) = letters.next() {
            if letter == b'\\' {
                letters.next();
            }
            *count += 1;
        }
    }
}

#[test]
fn an_iterator_that_skips_is_compared_in_32_bits() {
    assert_counts("count_letters", &[("64 \t%p", 0)]);
}

#[kernel(block = 128)]
fn stacked(children: &[[u32; 2]], counts: Disjoint<u32>) {
    for (root, count) in counts {
        let (mut stack, mut len) = ([0_usize; 64], 1);
        stack[0] = root % 8;
        while len > 0 {
            (len, *count) = (len - 1, *count + 1);
            for child in children[stack[len]].into_iter().filter(|&it| it > 0) {
                stack[len] = child as usize;
                len += 1;
            }
        }
    }
}

#[test]
fn a_stack_of_indices_takes_a_word_of_shared_memory_for_each() {
    assert_counts("stacked", &[(".local", 0), ("st.shared.b32", 3)]);
}

#[kernel]
fn stepped(steps: &[i16], width: usize, from: &[f32], to: Disjoint<f32>) {
    for (i, to) in to {
        *to = from[i.saturating_add_signed(steps[i].into()).min(width - 1)];
    }
}

#[test]
fn a_saturating_step_is_a_maximum() {
    assert_counts("stepped", &[("max.s32", 1), ("selp", 0)]);
}

#[kernel]
fn packed(values: &[i16], to: Disjoint<i16>) {
    let extremes =
        |[least, most, sum]: [i16; 3], &it: &i16| [least.min(it), most.max(it), sum ^ it];
    for (i, to) in to {
        let [least, most, sum] = values[i..].iter().fold([0; 3], extremes);
        *to = least ^ most ^ sum;
    }
}

#[test]
fn a_small_struct_is_not_packed_in_each_turn() {
    assert_counts("packed", &[("or.b64", 0), ("shr.u64", 0)]);
}

#[kernel(block = 128)]
fn powers(bases: &[f32], rows: Disjoint<[f32; 32]>) {
    for (i, row) in rows {
        *row = std::array::from_fn(|k| bases[i] * k as f32);
    }
}

#[test]
fn a_warp_writes_its_rows_together() {
    assert_counts("powers", &[("st.shared.v4", 8), ("bar.warp.sync", 2)]);
}
