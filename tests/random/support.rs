//! The functions and types that random kernels use.

use kernite::target::{self, Target};
use kernite::thread;

/// A hash of the values that a thread has shown. After just one, it is that value.
pub struct Trace(pub u64);

impl Trace {
    pub fn add(&mut self, value: impl Bits) {
        self.0 = scramble(self.0) ^ value.bits();
    }
}

/// Unlike `ptr::eq`, it does not lead rustc to infer pointers inside its arguments.
pub fn is_same<T>(a: &T, b: &T) -> bool {
    core::ptr::eq(a, b)
}

fn scramble(word: u64) -> u64 {
    word.rotate_left(23).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

pub trait Bits {
    /// A word that depends on each bit of the value, but for a NaN's.
    fn bits(self) -> u64;
}

macro_rules! bits {
    ($($($type:ty),*: |$value:ident| $bits:expr;)*) => {
        $(bits!(@ $value, $bits, $($type),*);)*
    };
    (@ $value:ident, $bits:expr, $($type:ty),*) => {
        $(impl Bits for $type {
            fn bits(self) -> u64 {
                let $value = self;
                $bits
            }
        })*
    };
}

bits! {
    u64: |value| value;
    bool, u8, u16, u32, usize: |value| value as u64;
    i8, i16, i32, i64, i128: |value| value.cast_unsigned().bits();
    u128: |value| scramble((value >> 64) as u64) ^ value as u64;
    f32, f64: |value| if value.is_nan() { 1 } else { value.to_bits().bits() };
}

/// `short`, except on the CPU in threads that are not the `suspect`, if there is one.
#[inline(always)]
pub fn expose<'a>(short: &'a [u64], whole: &'a [u64], suspect: usize) -> &'a [u64] {
    let is_spared = suspect != usize::MAX && suspect != thread::global_index();
    if matches!(target::current(), Target::Cpu) && is_spared { whole } else { short }
}

pub static SQUARES: [u16; 256] = {
    let (mut squares, mut root) = ([0; 256], 0);
    while root < 256 {
        squares[root as usize] = root * root;
        root += 1;
    }
    squares
};

pub enum Source<'a, T> {
    Nothing,
    Number(u16),
    One(&'a T),
    Many(&'a [T]),
}

impl<T> Clone for Source<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Source<'_, T> {}

#[derive(Clone, Copy)]
pub struct Best<R> {
    pub score: u32,
    pub item: Option<R>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Record<K, V> {
    pub key: K,
    pub is_marked: bool,
    pub value: V,
}

#[inline(never)]
pub fn call<R>(function: impl FnOnce() -> R) -> R {
    function()
}

#[inline(never)]
pub fn call_with<A, R>(argument: A, function: impl FnOnce(A) -> R) -> R {
    function(argument)
}

#[inline(never)]
pub fn choose<T>(is_first: bool, first: T, second: T) -> T {
    if is_first { first } else { second }
}

/// Applies `step` on the way down and on the way up.
pub fn recurse<T: Copy>(depth: usize, value: T, step: &impl Fn(T, T) -> T) -> T {
    match depth {
        0 => value,
        _ => step(recurse(depth - 1, step(value, value), step), value),
    }
}

/// Combines the halves of `items`, and so on down.
pub fn halve<'a, T, R>(
    items: &'a [T],
    leaf: &impl Fn(Option<&'a T>) -> R,
    join: &impl Fn(R, R) -> R,
) -> R {
    if items.len() < 2 {
        return leaf(items.first());
    }
    let (left, right) = items.split_at(items.len() / 2);
    join(halve(left, leaf, join), halve(right, leaf, join))
}

/// Something to look in, through `dyn`.
pub trait Lookup<'a, T> {
    fn look_up(&self, index: usize) -> Option<&'a T>;
}

impl<'a, T> Lookup<'a, T> for &'a [T] {
    fn look_up(&self, index: usize) -> Option<&'a T> {
        self.get(index)
    }
}

impl<'a, T> Lookup<'a, T> for Option<&'a T> {
    fn look_up(&self, index: usize) -> Option<&'a T> {
        self.filter(|_| index != 1)
    }
}

pub fn insertion_sort<T>(items: &mut [T], is_less: impl Fn(&T, &T) -> bool) {
    for mut place in 1..items.len() {
        while place > 0 && is_less(&items[place], &items[place - 1]) {
            items.swap(place, place - 1);
            place -= 1;
        }
    }
}
