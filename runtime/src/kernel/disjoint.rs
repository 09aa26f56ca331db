//! Mutable access to a buffer, split so that no two threads meet.

use core::iter::FusedIterator;
use core::marker::PhantomData;

use crate::{grid, thread};

/// This thread's share of a buffer. Iterate over it for `(index, &mut T)`.
///
/// The thread with [`global_index`](thread::global_index) `i`, in a grid of `n` threads, owns the
/// elements `i`, `i + n`, `i + 2n` and so on. So any grid covers every element once.
#[derive(Debug)]
pub struct Disjoint<'a, T> {
    start: *mut T,
    len: usize,
    elements: PhantomData<&'a mut [T]>,
}

impl<T> Disjoint<'_, T> {
    /// # Safety
    ///
    /// `start` must point to `len` elements that are reached in no other way, and each thread of
    /// the launch may call this once for them.
    #[inline(always)]
    pub(crate) unsafe fn new(start: *mut T, len: usize) -> Self {
        Self { start, len, elements: PhantomData }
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
        Disjoint { start: self.start, len: self.len, elements: PhantomData }.into_iter()
    }
}

impl<'a, T> IntoIterator for Disjoint<'a, T> {
    type Item = (usize, &'a mut T);
    type IntoIter = DisjointIter<'a, T>;

    #[inline(always)]
    fn into_iter(self) -> Self::IntoIter {
        DisjointIter { share: self, next: thread::global_index() }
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
    share: Disjoint<'a, T>,
    next: usize,
}

impl<'a, T> Iterator for DisjointIter<'a, T> {
    type Item = (usize, &'a mut T);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let index = self.next;
        if index >= self.share.len {
            return None;
        }
        // Lengths and thread counts are both below 2⁶³.
        self.next = index.wrapping_add(grid::threads());
        // SAFETY: the index is in range, is this thread's alone, and is never visited again.
        Some((index, unsafe { &mut *self.share.start.add(index) }))
    }
}

impl<T> FusedIterator for DisjointIter<'_, T> {}
