//! `Option`, `Result` and `Ordering`, with tags and with niches.

use std::cmp::{self, Reverse};
use std::num::NonZero;

use kernite_tests::samples::pairs;

use crate::table::Input;
use crate::trace::each;

type Operands<T> = (Option<T>, Option<T>, T);

fn check<T: Input + Ord>(values: [T; 3]) {
    let options = pairs(values.map(Some).into_iter().chain([None]));
    let inputs = options.into_iter().flat_map(|(a, b)| values.map(|x| (a, b, x)));
    table! { |(ref mut a, b, x) = Operands<T>|
        let (r, s) = (a.ok_or(x), b.filter(|&y| y != x).ok_or(b));
    [
        a.is_some(), a.is_some_and(|y| y < x),
        a.is_none_or(|y| y < x), a.as_slice(), each(a.iter()),
        a.unwrap(), a.expect("a value"), a.unwrap_or(x),
        a.map(|y| y.max(x)), a.map_or(x, |y| y.min(x)),
        a.and(b), a.and_then(|y| (y > x).then_some(y)), a.or(b), a.xor(b), a.zip(b).unzip(),
        a.insert(x), a.get_or_insert(x), a.take(), a.take_if(|y| *y == x), a.replace(x),
        a.as_ref().or(b.as_ref()), a.as_ref().xor(b.as_ref()).copied(), a.as_ref().max(b.as_ref()),
        a.as_mut().filter(|y| **y > x).map(|y| *y = x),
        a.map(|_| b).flatten(), a.map(|_| s).transpose(),
        *a == b, (*a).cmp(&b), (*a).min(b), (|| Some((*a)?.max(b?)))(),
        r.is_ok_and(|y| y > x), s.is_err_and(|y| y.is_none()), r.ok(), s.err(), s.unwrap_or(x),
        r.unwrap(), s.unwrap_err(), r.map(|y| y == x), s.map_err(|y| y.is_some()), r.or(s),
        r.map_err(Some).and(s), s.map(|_| *a).transpose(), b.ok_or(*a).and(Ok(s)).flatten(),
        r.as_ref().ok(), r.cmp(&b.ok_or(x)), (r, b).cmp(&(Ok(x), *a)), Reverse(b).cmp(&Reverse(*a)),
        b.cmp(a).reverse(), b.cmp(a).then(b.cmp(&Some(x))), b.cmp(a).is_le(), b.cmp(a).is_gt(),
        cmp::max_by_key(*a, b, Option::is_some), cmp::min_by(*a, b, |y, z| z.cmp(y)),
    ]}
    .conforms(&Vec::from_iter(inputs));
}

#[test]
fn with_a_narrow_tag() {
    check([i8::MIN, 0, 1]);
}

#[test]
fn with_a_wide_tag() {
    check([0, 1 << 64, u128::MAX]);
}

#[test]
fn with_a_niche_at_zero() {
    check([1, -1, 1 << 32].map(|n: i64| NonZero::new(n).unwrap()));
}

#[test]
fn with_a_niche_in_a_field() {
    check([(0_u16, false), (0, true), (u16::MAX, false)]);
}
