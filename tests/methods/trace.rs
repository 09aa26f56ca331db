//! Gives results of every type one form, so that one kernel can return any of them.

use std::cmp::Ordering;
use std::fmt::{self, Debug};
use std::num::{NonZero, Saturating, Wrapping};
use std::ops::Range;
use std::time::Duration;

use kernite::DeviceCopy;

/// A sequence of words: the last three as they are, after a hash of the others.
///
/// A scalar's trace so costs no arithmetic, and can be read in a report.
#[derive(Clone, Copy, Default, PartialEq, DeviceCopy)]
pub struct Trace([u64; 4]);

impl Trace {
    pub fn of(value: impl Traced) -> Self {
        value.append_to(Self::default())
    }

    fn push(self, word: u64) -> Self {
        let [hash, oldest, older, old] = self.0;
        Self([
            (hash.rotate_left(23) ^ oldest).wrapping_mul(0x9e37_79b9_7f4a_7c15),
            older,
            old,
            word,
        ])
    }
}

impl Debug for Trace {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{:x?}", self.0)
    }
}

/// Traces what `next` returns.
pub fn each(items: impl IntoIterator<Item: Traced>) -> Trace {
    let mut trace = Trace::of(1);
    for item in items {
        trace = item.append_to(trace);
    }
    trace
}

/// Traces what `fold` visits, for which most adaptors have code of their own.
pub fn folded(items: impl Iterator<Item: Traced>) -> Trace {
    items.fold(Trace::of(1), |trace, item| item.append_to(trace))
}

/// A value that can be written as words.
pub trait Traced {
    fn append_to(&self, trace: Trace) -> Trace;
}

/// Each row is a type, and a simpler value that stands for it.
macro_rules! traced_as {
    ($([$($generics:tt)*] $type:ty: |$value:pat_param| $simpler:expr;)*) => {$(
        impl<$($generics)*> $crate::trace::Traced for $type {
            fn append_to(&self, trace: $crate::trace::Trace) -> $crate::trace::Trace {
                let $value = self;
                $crate::trace::Traced::append_to(&$simpler, trace)
            }
        }
    )*};
}

pub(crate) use traced_as;

macro_rules! integers {
    ($($narrow:ty)*; $($wide:ty)*) => {
        $(impl Traced for $narrow {
            fn append_to(&self, trace: Trace) -> Trace {
                trace.push(*self as u64)
            }
        })*
        traced_as! {
            $([] $wide: |&n| ((n >> 64) as u64, n as u64);)*
            $([] NonZero<$narrow>: |n| n.get();)*
            $([] NonZero<$wide>: |n| n.get();)*
        }
    };
}

integers!(u8 u16 u32 u64 usize i8 i16 i32 i64 isize; u128 i128);

traced_as! {
    // Rust leaves the sign and the payload of a NaN open.
    [] f32: |x| if x.is_nan() { u32::MAX } else { x.to_bits() };
    [] f64: |x| if x.is_nan() { u64::MAX } else { x.to_bits() };
    [] (): |()| 0;
    [] bool: |&truth| u8::from(truth);
    [] char: |&letter| u32::from(letter);
    [] str: |text| text.as_bytes();
    [] Ordering: |&order| order as i8;
    [] Duration: |time| (time.as_secs(), time.subsec_nanos());
    [] Trace: |&Trace([a, b, c, d])| (a, b, c, d);
    [T: Traced] Wrapping<T>: |n| n.0;
    [T: Traced] Saturating<T>: |n| n.0;
    [T: Traced] Range<T>: |range| (&range.start, &range.end);
    [T: Traced] Option<T>: |option| option.as_ref().ok_or(());
    [T: Traced + ?Sized] &T: |value| **value;
    [T: Traced + ?Sized] &mut T: |value| **value;
    [T: Traced, const N: usize] [T; N]: |array| array[..];
}

impl<T: Traced> Traced for [T] {
    fn append_to(&self, trace: Trace) -> Trace {
        self.len().append_to(self.iter().fold(trace, |trace, item| item.append_to(trace)))
    }
}

impl<T: Traced, E: Traced> Traced for Result<T, E> {
    fn append_to(&self, trace: Trace) -> Trace {
        match self {
            Ok(value) => value.append_to(trace.push(1)),
            Err(error) => error.append_to(trace.push(2)),
        }
    }
}

macro_rules! tuples {
    ($(($($type:ident $index:tt),*))*) => {$(
        impl<$($type: Traced),*> Traced for ($($type),*) {
            fn append_to(&self, mut trace: Trace) -> Trace {
                $(trace = self.$index.append_to(trace);)*
                trace
            }
        }
    )*};
}

tuples!((A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3) (A 0, B 1, C 2, D 3, E 4));
