//! Mutable access to a buffer, split so that no two threads meet.

use core::iter::FusedIterator;
use core::marker::PhantomData;

use super::intrinsics;
use super::rows::covers;
use crate::{grid, thread};

/// This thread's share of a buffer. Iterate over it for `(index, &mut T)`.
///
/// The thread with [`global_index`](thread::global_index) `i`, in a grid of `n` threads, owns the
/// elements `i`, `i + n`, `i + 2n` and so on. So any grid covers every element once.
#[derive(Debug)]
pub struct Disjoint<'a, T> {
    start: *mut T,
    len: usize,
    /// The thread's first index, and the distance to its next.
    first: usize,
    step: usize,
    /// Whether `first` is known to be in range and the only one. The CPU then vectorises the kernel.
    is_sole: bool,
    elements: PhantomData<&'a mut [T]>,
}

impl<T> Disjoint<'_, T> {
    /// # Safety
    ///
    /// `start` must point to `len` elements that are reached in no other way, and each thread of
    /// the launch must call this once for them, before the kernel begins.
    #[inline(always)]
    pub(crate) unsafe fn new(start: *mut T, len: usize) -> Self {
        // SAFETY: every thread asks this, and none has waited yet.
        let sole = unsafe { intrinsics::sole_index(len) };
        let is_sole = sole != usize::MAX;
        let (first, step) =
            if is_sole { (sole, 0) } else { (thread::global_index(), grid::threads()) };
        Self { start, len, first, step, is_sole, elements: PhantomData }
    }

    /// The length of the whole buffer.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether the whole buffer is empty.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Visits this thread's share without giving it up.
    #[inline(always)]
    pub fn iter_mut(&mut self) -> DisjointIter<'_, T> {
        Disjoint { elements: PhantomData, ..*self }.into_iter()
    }
}

impl<'a, T> IntoIterator for Disjoint<'a, T> {
    type Item = (usize, &'a mut T);
    type IntoIter = DisjointIter<'a, T>;

    #[inline(always)]
    fn into_iter(self) -> Self::IntoIter {
        DisjointIter { share: self }
    }
}

impl<'a, T> IntoIterator for &'a mut Disjoint<'_, T> {
    type Item = (usize, &'a mut T);
    type IntoIter = DisjointIter<'a, T>;

    #[inline(always)]
    fn into_iter(self) -> Self::IntoIter {
        self.iter_mut()
    }
}

/// The iterator over a [`Disjoint`].
#[derive(Debug)]
pub struct DisjointIter<'a, T> {
    /// What is left of it.
    share: Disjoint<'a, T>,
}

impl<'a, T> Iterator for DisjointIter<'a, T> {
    type Item = (usize, &'a mut T);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let Disjoint { len, first: index, step, is_sole, .. } = self.share;
        if is_sole {
            (self.share.first, self.share.is_sole) = (usize::MAX, false);
        } else if index < len {
            // Lengths and thread counts are both below 2⁶³.
            self.share.first =
                if covers(step, len) { usize::MAX } else { index.wrapping_add(step) };
        } else {
            return None;
        }
        // SAFETY: the index is in range, is this thread's alone, and is never visited again.
        Some((index, unsafe { &mut *self.share.start.add(index) }))
    }
}

impl<T> FusedIterator for DisjointIter<'_, T> {}
