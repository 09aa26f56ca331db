//! Merges two sorted runs in parallel. Each thread searches for where its part of the result comes from.

use core::ops::{Add, Range, Shr, Sub};

use super::tuning::THREADS;
use crate::hint::unroll_fully;
use crate::{Pod, Slot, block, shared, thread};

/// The most elements of a thread.
pub const MAX_ITEMS: usize = 15;

/// Two sorted runs side by side. Its places are `usize`s in a buffer, and `u32`s in a tile.
pub struct Runs<P> {
    pub start: P,
    pub middle: P,
    pub end: P,
    /// The only elements that may pass each other, unless all may.
    pub moving: Option<Range<P>>,
}

impl<P: Copy + Ord + Add<Output = P> + Sub<Output = P> + Shr<Output = P> + From<u8>> Runs<P> {
    #[inline(always)]
    fn may_pass(&self, left: P, right: P) -> bool {
        self.moving.as_ref().is_none_or(|moving| (moving.start <= left) & (right < moving.end))
    }

    /// How far the left run is used up once the merge has filled all before `place`.
    #[inline(always)]
    pub fn left_end<T>(&self, place: P, at: impl Fn(P) -> T, is_less: impl Fn(T, T) -> bool) -> P {
        let (one, mut high) = (P::from(1), self.middle.min(place));
        let mut low = self.start.max(place - place.min(self.end - self.middle));
        while low < high {
            let left = (low + high) >> one;
            let right = self.middle + place - left - one;
            if self.may_pass(left, right) && is_less(at(right), at(left)) {
                high = left;
            } else {
                low = left + one;
            }
        }
        low
    }
}

impl Runs<u32> {
    /// Has the whole block merge runs in `cells`, with so many `items` for each thread.
    #[inline(always)]
    pub fn merge<T: Pod>(&self, cells: &[Slot<T>], items: usize, is_less: impl Fn(T, T) -> bool) {
        let (starts, first) = (shared!([Slot<u32>; THREADS]), thread::rank() * items);
        let at = |i: u32| cells[i.min(cells.len() as u32 - 1) as usize].get();
        let place = self.end.min(first as u32);
        let mut left = self.left_end(place, at, &is_less);
        let mut right = self.middle + place - left;
        starts[thread::rank()].set(left);

        let (mut own, mut heads) = ([T::zeroed(); MAX_ITEMS], (at(left), at(right)));
        for n in 0..items {
            unroll_fully();
            let is_choice = (left < self.middle) & (right < self.end) & self.may_pass(left, right);
            let takes_right = (left >= self.middle) | (is_choice && is_less(heads.1, heads.0));
            (left, right) = (left + u32::from(!takes_right), right + u32::from(takes_right));
            let next = at(if takes_right { right } else { left });
            (own[n], heads) =
                if takes_right { (heads.1, (heads.0, next)) } else { (heads.0, (next, heads.1)) };
        }
        block::sync();
        // Otherwise an element would be lost, and another doubled.
        let has_next = ((first + items) as u32) < self.end;
        let expected = if has_next { starts[(thread::rank() + 1) % THREADS].get() } else { left };
        assert!(left == expected, "the comparison is not a total order");
        for n in 0..items {
            unroll_fully();
            cells[first + n].set(own[n]);
        }
        block::sync();
    }
}
