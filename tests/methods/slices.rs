//! Moving, searching, comparing and splitting slices, in local arrays and in buffers.

use std::mem;

use crate::elements::{Element, Record};
use crate::inputs::random;
use crate::table::{Evaluate, Table};
use crate::trace::each;

/// An array, the bounds of a slice of it, two indices and an element.
type Input<T, const N: usize> = ([T; N], (usize, usize), usize, usize, T);

/// Slices at every alignment, of few distinct elements, with indices that may be just too large.
fn inputs<T: Element, const N: usize>() -> Vec<Input<T, N>> {
    random(96, |rng| {
        let (kinds, is_sorted) = ([2, 5, 255][rng.usize(..3)], rng.u8(..4) == 0);
        let mut ranks: [u8; N] = std::array::from_fn(|_| rng.u8(..kinds) * (255 / kinds));
        if is_sorted {
            ranks.sort_unstable();
        }
        let array = ranks.map(|rank| T::new(rank, u64::from(rank) * 0x00f1_2345_6789_abcd));
        let start = rng.usize(..8);
        let len = [rng.usize(..4), rng.usize(..=N - start), N - start][rng.usize(..3)];
        let i = [rng.usize(..4), rng.usize(..=len + 1), len / 2][rng.usize(..3)];
        (array, (start, start + len), i, rng.usize(..=len + 1), array[rng.usize(..N)])
    })
}

/// A rotation has three algorithms, of which two need over 256 bytes on each side.
fn moves<T: Element, const N: usize>() -> Table<impl Evaluate<Input<T, N>>> {
    table! { |(ref mut array, (start, end), i, j, x) = Input<T, N>|
        let v = &mut array[start..end];
        let len = v.len();
    [
        v.rotate_left(i), v.rotate_right(i), v.reverse(), v.swap(i, j), v.fill(x),
        v.copy_within(i..j, 0), v.copy_within(..i, j), v.copy_within(1..4, i),
        { let (a, b) = v.split_at_mut(i); a.copy_from_slice(&b[..i]) },
        { let (a, b) = v.split_at_mut(i); b[..j].clone_from_slice(&a[..j]) },
        { let (a, b) = v.split_at_mut(i); a.swap_with_slice(&mut b[..i]) },
        { let mut last = x; v.fill_with(|| mem::replace(&mut last, T::new(i as u8, 7))) },
        mem::replace(&mut v[i], x), v.get_disjoint_mut([i, j]).map(|[a, b]| mem::swap(a, b)).ok(),
        v.first_chunk_mut::<3>().map(|chunk| chunk.reverse()),
        v.last_chunk_mut::<4>().map(|chunk| *chunk = [x; 4]),
        v.chunks_exact_mut(i).for_each(|chunk| chunk.swap(0, i - 1)),
        for k in 1..len { v[k - 1] = v[k] }, for k in (1..len).rev() { v[k] = v[k - 1] },
    ]}
}

fn searches<T: Element, const N: usize>() -> Table<impl Evaluate<Input<T, N>>> {
    table! { |(ref array, (start, end), i, j, x) = Input<T, N>|
        let v = &array[start..end];
        let order = |a: &T, b: &T| a.partial_cmp(b).unwrap();
    [
        v[i], v.get(i), v.first(), v.last(), v.get(i..j).map(<[T]>::len), v[i..=j].last(),
        v.get(i).or(v.get(j)), v.get(i).unwrap_or(&x), v.element_offset(&array[j]),
        v.contains(&x), v.iter().position(|&y| y == x), v.iter().rposition(|&y| y < x),
        v.iter().find(|&&y| y > x), v.iter().max_by(|a, b| order(a, b)),
        v.binary_search_by(|y| order(y, &x)), v.binary_search_by_key(&true, |&y| y >= x),
        v.partition_point(|&y| y < x), v.is_sorted(), v.is_sorted_by(|a, b| a >= b),
        v[..i] == v[j..][..i], v[..i].partial_cmp(&v[j..]), v[i..] < v[j..],
        v.first_chunk::<2>() == v.last_chunk::<2>(), v.first_chunk::<8>() < v[i..].first_chunk(),
        v[j..].starts_with(&v[..i]), v.ends_with(&v[i..j]),
        v.strip_prefix(&[x]).map(<[T]>::len), v.strip_suffix(&v[..i]).map(<[T]>::len),
    ]}
}

fn parts<T: Element, const N: usize>() -> Table<impl Evaluate<Input<T, N>>> {
    table! { |(ref mut array, (start, end), i, j, x) = Input<T, N>|
        let mut v = &mut array[start..end];
        let is_x = |y: &T| *y == x;
    [
        each(v.chunks(i).map(ends)), each(v.chunks(i).rev().map(ends)),
        v.chunks(i).nth(j).map(ends),
        each(v.rchunks(i).map(ends)), v.rchunks(i).nth_back(j).map(ends), v.chunks(i).len(),
        each(v.chunks_exact(i).map(ends)), ends(v.chunks_exact(i).remainder()),
        each(v.rchunks_exact(i).map(ends)), v.chunks_mut(i).for_each(|chunk| chunk[0] = x),
        v.rchunks_mut(i).for_each(|chunk| chunk[0] = x),
        v.rchunks_exact_mut(i).into_remainder().fill(x),
        each(v.windows(i).map(ends)), v.windows(i).nth_back(j).map(ends),
        each(v.array_windows::<2>()),
        v.as_chunks::<3>().0.get(i), ends(v.as_rchunks::<4>().0), v.as_array::<2>(),
        v.as_chunks_mut::<2>().0.as_flattened_mut().last_mut().map(|last| *last = x),
        each(v.chunk_by(|a, b| a <= b).map(ends)), each(v.chunk_by(|a, b| a == b).rev().map(ends)),
        each(v.split(is_x).map(ends)), each(v.rsplit(is_x).map(ends)),
        each(v.split_inclusive(is_x).map(ends)), each(v.splitn(i, is_x).map(ends)),
        each(v.rsplitn(i, is_x).map(ends)), v.split_mut(is_x).for_each(<[T]>::reverse),
        ends(v.split_at(i).1), v.split_at_checked(i).map(|(a, b)| (ends(a), ends(b))),
        v.split_first().map(|(a, b)| (a, ends(b))), v.split_last().map(|(a, b)| (a, ends(b))),
        v.split_first_chunk::<2>().map(|(a, b)| (a, ends(b))),
        v.split_last_chunk::<3>().map(|it| it.1),
        (v.split_off_mut(i..).is_some(), v.split_off_last_mut(), v.split_off_first_mut()),
        match v { [] => None, [a] => Some((a, 0)), [_, rest @ .., z] => Some((z, rest.len())) },
    ]}
}

/// Pairs a slice in a buffer with a local one, as a GPU reaches the two by different instructions.
fn exchanges<T: Element, const N: usize>() -> Table<impl Evaluate<Input<T, N>>> {
    table! { |(ref mut array, (start, end), i, j, x) = Input<T, N>|
        let mut local = *array;
        let (v, w) = (&mut array[start..end], &mut local[..end - start]);
    [
        v.copy_from_slice(w), v.swap_with_slice(w), v == w, (*v).partial_cmp(w),
        { w.copy_from_slice(v); w.get(i).copied() },
        { w[i] = x; *array = local }, { w[i] = x; mem::swap(array, &mut local); local[j] },
        { mem::swap(&mut v[i], &mut w[j]); w[i] },
        { let either = if i < j { &mut *v } else { &mut *w }; either[i..].fill(x); w[j] },
        v.get(i).or(w.get(j)), v.iter().chain(&*w).nth(i + j),
        v.iter().zip(&*w).map(|(a, b)| if a < b { a } else { b }).nth(i),
    ]}
}

/// Tells which part of a slice this is, without a loop.
fn ends<T>(part: &[T]) -> (usize, Option<&T>) {
    (part.len(), part.last())
}

macro_rules! slice_tests {
    ($($test:ident: $table:ident::<$type:ty, $len:literal>.$place:ident,)*) => {$(
        #[test]
        fn $test() {
            $table::<$type, $len>().$place(&inputs());
        }
    )*};
}

slice_tests! {
    move_local_u8: moves::<u8, 48>.conforms,
    move_local_i16: moves::<i16, 24>.conforms,
    move_local_i64: moves::<i64, 80>.conforms,
    move_local_triples: moves::<[u8; 3], 24>.conforms,
    move_local_records: moves::<Record, 28>.conforms,
    move_u8_in_a_buffer: moves::<u8, 48>.conforms_in_a_buffer,
    move_u32_in_a_buffer: moves::<u32, 24>.conforms_in_a_buffer,
    move_u128_in_a_buffer: moves::<u128, 40>.conforms_in_a_buffer,
    move_arrays_in_a_buffer: moves::<[u32; 9], 24>.conforms_in_a_buffer,
    search_local_u8: searches::<u8, 72>.conforms,
    search_local_u32: searches::<u32, 48>.conforms,
    search_local_u128: searches::<u128, 24>.conforms,
    search_local_pairs: searches::<(f64, u32), 24>.conforms,
    search_u8_in_a_buffer: searches::<u8, 72>.conforms_in_a_buffer,
    search_i16_in_a_buffer: searches::<i16, 72>.conforms_in_a_buffer,
    search_i64_in_a_buffer: searches::<i64, 24>.conforms_in_a_buffer,
    search_f32_in_a_buffer: searches::<f32, 48>.conforms_in_a_buffer,
    exchange_u8: exchanges::<u8, 160>.conforms_in_a_buffer,
    exchange_i64: exchanges::<i64, 24>.conforms_in_a_buffer,
    split_local_i16: parts::<i16, 24>.conforms,
    split_triples_in_a_buffer: parts::<[u8; 3], 24>.conforms_in_a_buffer,
}
