//! Fills and copies, in the forms that drivers have.

use std::mem::MaybeUninit;

use super::context::{Context, call};
use crate::Result;
use crate::backend::Access;
use crate::backend::library::Handle;

#[derive(Clone, Copy)]
pub enum Transfer {
    /// Writes `count` times the low `width` bytes of `word`, which may be padding.
    Fill {
        to: usize,
        word: MaybeUninit<u32>,
        width: usize,
        count: usize,
    },
    Copy {
        to: usize,
        from: usize,
        bytes: usize,
    },
}

impl Transfer {
    /// Drivers repeat words of up to four bytes. A larger element is written once and then doubled.
    pub fn repeats(
        Access { address, bytes, .. }: Access,
        pattern: &[MaybeUninit<u8>],
    ) -> impl Iterator<Item = Self> {
        let size = pattern.len();
        let width = 1 << (address | size | 4).trailing_zeros();
        let (count, filled) = if width == size { (bytes / width, bytes) } else { (1, size) };
        let words = pattern.chunks(width).enumerate().map(move |(n, part)| {
            let mut word = [MaybeUninit::new(0); 4];
            word[..width].copy_from_slice(part);
            // SAFETY: neither type asks anything of its bytes.
            let word =
                unsafe { std::mem::transmute::<[MaybeUninit<u8>; 4], MaybeUninit<u32>>(word) };
            Self::Fill { to: address + n * width, word, width, count }
        });
        let doubled = std::iter::successors(Some(filled), |filled| Some(2 * filled));
        words.chain(doubled.take_while(move |&filled| filled < bytes).map(move |filled| {
            Self::Copy { to: address + filled, from: address, bytes: filled.min(bytes - filled) }
        }))
    }

    /// # Safety
    ///
    /// The ranges must be live until it is done.
    pub unsafe fn start(self, context: &Context, stream: Handle) -> Result<()> {
        // SAFETY: the caller vouches for the ranges, and each width is within the word.
        unsafe {
            match self {
                Self::Fill { to, word, width, count } => match (width, &raw const word) {
                    (4, _) => call!(context, fill_32(to, word, count, stream)),
                    (2, low) => call!(context, fill_16(to, *low.cast(), count, stream)),
                    (_, low) => call!(context, fill_8(to, *low.cast(), count, stream)),
                },
                Self::Copy { to, from, bytes } => context.current()?.copy(to, from, bytes, stream),
            }
        }
    }
}
