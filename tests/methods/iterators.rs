//! The adaptors and consumers of `Iterator`.

use std::{array, iter};

use crate::inputs::{integer, random};
use crate::trace::{each, folded};

macro_rules! iterator_tests {
    ($($module:ident: $type:ident $place:ident,)*) => {$(
        mod $module {
            use super::*;

            type T = $type;
            /// An array, the length of a slice of it, a count and an element.
            type Input = ([T; 12], usize, usize, T);

            fn inputs() -> Vec<Input> {
                random(96, |rng| {
                    let bits = [2, 4, T::BITS][rng.usize(..3)];
                    let array = array::from_fn(|_| integer(rng, bits) as T);
                    (array, rng.usize(..=12), rng.usize(..7), array[rng.usize(..12)])
                })
            }

            #[test]
            fn adaptors() {
                table! { |(ref array, len, k, x) = Input|
                    let (v, w) = (array[..len].iter(), array[k..].iter());
                    let is_low = |y: &&T| **y < x;
                [
                    each(v.rev()), each(v.step_by(k)),
                    each(v.step_by(k).rev()), folded(v.step_by(k)),
                    each(v.chain(w)), folded(v.chain(w).rev()), v.chain(&[x]).nth(k),
                    each(v.zip(w)), each(v.zip(w).rev()), folded(v.zip(w.skip(1))),
                    each(v.filter(is_low)), folded(v.filter_map(|y| y.checked_sub(x))),
                    each(v.enumerate().rev()), v.enumerate().skip(k).last(),
                    each(v.skip(k).rev()), each(v.take(k).rev()), each(v.cycle().take(k * 3)),
                    each(v.skip_while(is_low)), each(v.take_while(is_low)),
                    each(v.map_while(|y| y.checked_add(x)).fuse()),
                    each(v.scan(x, |sum, &y| { *sum = sum.wrapping_add(y); Some(*sum) })),
                    each(v.flat_map(|&y| [y, !y])), each(v.flat_map(|&y| 0..y % 4).rev()),
                    folded(array.chunks(k).flatten()),
                    each([v.max(), None, w.min()].into_iter().flatten()),
                    { let mut v = v.peekable(); (v.next_if(is_low), v.peek().copied(), v.nth(k)) },
                    { let mut v = v; (v.by_ref().take(k).last(), v.next_back(), v.len()) },
                    { let mut seen = 0; (v.inspect(|&&y| seen ^= y).nth(k), seen) },
                    v.chain(w).skip(k).step_by(2).size_hint(),
                    each(iter::successors(Some(x), |y| y.checked_mul(3)).take(k)),
                    each(iter::once(x).chain(iter::repeat_n(!x, k))),
                    { let mut y = x; each(iter::from_fn(|| { y /= 5; (y != 0).then_some(y) })) },
                    each((*array).into_iter().skip(k)),
                    array.map(|y| y.min(x)), array.each_ref()[k],
                    array::from_fn::<_, 5, _>(|i| array[i + k]),
                ]}
                .$place(&inputs());
            }

            #[test]
            fn consumers() {
                table! { |(ref array, len, k, x) = Input|
                    let (mut v, w) = (array[..len].iter(), array[k..].iter());
                [
                    v.sum::<T>(), v.product::<T>(), v.map(|&y| y as f32).sum::<f32>(),
                    v.map(|y| y.checked_sub(x).map(|y| y / 16)).sum::<Option<T>>(),
                    v.filter(|&&y| y > x).count(), v.last(), v.nth(k), v.nth_back(k),
                    v.min(), v.max(), v.copied().min(), v.cloned().max(),
                    v.min_by_key(|y| y.abs_diff(x)), v.enumerate().max_by_key(|(_, y)| **y),
                    v.min_by(|a, b| b.cmp(a)), v.max_by(|a, b| (*a & 3).cmp(&(*b & 3))),
                    v.copied().reduce(T::wrapping_mul), v.rfold(x, |a, &b| a.rotate_left(1) ^ b),
                    v.try_fold(x, |a, &b| a.checked_add(b)),
                    v.try_rfold(x, |a, &b| a.checked_sub(b)),
                    v.try_for_each(|&y| if y == x { Err(y) } else { Ok(()) }),
                    v.all(|&y| y <= x), v.any(|&y| y == x),
                    v.find(|&&y| y > x), v.rfind(|&&y| y < x),
                    v.find_map(|y| y.checked_ilog2()),
                    v.position(|&y| y == x), v.rposition(|&y| y == x),
                    v.cmp(w), v.partial_cmp(w), v.eq(w), v.ne(w),
                    v.lt(w), v.le(w), v.gt(w), v.ge(w),
                    v.is_sorted(), v.is_sorted_by(|a, b| a > b),
                    v.is_sorted_by_key(|y| y.count_ones()),
                ]}
                .$place(&inputs());
            }
        }
    )*};
}

iterator_tests! {
    on_local_i8: i8 conforms,
    on_local_u64: u64 conforms,
    on_i32_in_a_buffer: i32 conforms_in_a_buffer,
}
