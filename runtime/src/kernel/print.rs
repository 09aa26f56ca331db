//! The device's half of `println!`: it sends raw values, and the host formats them.
//!
//! A line is the id of its format, its length in words, and then each value. A value is a word
//! with its tag in the low byte and its length in bytes above, and then its bytes.

use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Relaxed;

use super::mailbox;

/// The words that open a line.
pub const LINE_HEADER_WORDS: usize = 2;

/// A value that a kernel can print.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot print `{Self}`",
    note = "`kernite::println!` takes numbers, `bool`, `char` and `str`: print the fields one by one"
)]
pub trait Printable {
    /// The value's tag and its bytes.
    fn encode(&self) -> (u8, &[u8]);
}

/// Hands each printable type but `str`, with its tag, to the macro `$consumer`.
macro_rules! for_each_scalar {
    ($consumer:ident) => {
        $consumer! {
            integers: 1 U8 u8, 2 U16 u16, 3 U32 u32, 4 U64 u64, 5 U128 u128, 6 Usize usize,
                7 I8 i8, 8 I16 i16, 9 I32 i32, 10 I64 i64, 11 I128 i128, 12 Isize isize;
            floats: 13 F32 f32, 14 F64 f64;
            others: 15 Bool bool, 16 Char char;
        }
    };
}
pub(crate) use for_each_scalar;

/// The tag of `str`.
pub const TEXT_TAG: u8 = 0;

macro_rules! implement {
    ($($group:ident: $($tag:literal $variant:ident $type:ty),*;)*) => {$($(
        impl Printable for $type {
            #[inline(always)]
            fn encode(&self) -> (u8, &[u8]) {
                ($tag, bytemuck::bytes_of(self))
            }
        }
    )*)*};
}

for_each_scalar!(implement);

impl Printable for str {
    #[inline(always)]
    fn encode(&self) -> (u8, &[u8]) {
        (TEXT_TAG, self.as_bytes())
    }
}

impl<T: Printable + ?Sized> Printable for &T {
    #[inline(always)]
    fn encode(&self) -> (u8, &[u8]) {
        T::encode(self)
    }
}

impl<T: Printable + ?Sized> Printable for &mut T {
    #[inline(always)]
    fn encode(&self) -> (u8, &[u8]) {
        T::encode(self)
    }
}

/// Sends one line. A line that does not fit is dropped whole.
#[inline]
pub fn print(format: u64, values: &[(u8, &[u8])]) {
    let mailbox = mailbox::current();
    let value_words: usize = values.iter().map(|(_, bytes)| 1 + bytes.len().div_ceil(8)).sum();
    let len = LINE_HEADER_WORDS + value_words;
    let start = mailbox.header.printed_words.fetch_add(len as u64, Relaxed) as usize;
    let mut words = mailbox.lines.get(start..).unwrap_or_default().iter();
    let mut send = |word: u64| words.next().map(|to: &AtomicU64| to.store(word, Relaxed));
    send(format);
    send(len as u64);
    for &(tag, bytes) in values {
        send(u64::from(tag) | (bytes.len() as u64) << 8);
        for chunk in bytes.chunks(8) {
            send(chunk.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)));
        }
    }
}
