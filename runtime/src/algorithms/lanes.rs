//! What one warp does with a span of consecutive elements, which it holds in registers.
//!
//! An operation has no identity, and may panic at values that are not the user's. So it never sees
//! the padding of a short span.

use super::tuning::THREADS;
use crate::hint::unroll_fully;
use crate::warp::{self, Exchange};
use crate::{Packet, Pod};

/// What the widest access moves.
pub type Wide = Packet<u32, 4>;

/// The most elements that a lane holds. The compiler drops those that a shape leaves unused.
pub const MAX_ITEMS: usize = 32;

/// A span is `rows` rows, in each of which every lane has a `run` of consecutive elements.
#[derive(Clone, Copy)]
pub struct Shape {
    pub run: usize,
    pub rows: usize,
}

impl Shape {
    /// The elements of a lane.
    #[inline(always)]
    pub const fn items(self) -> usize {
        self.run * self.rows
    }

    /// The elements of a block.
    #[inline(always)]
    pub const fn tile(self) -> usize {
        self.items() * THREADS
    }

    /// The elements of a warp.
    #[inline(always)]
    pub fn span(self) -> usize {
        self.items() * warp::size()
    }

    /// Where this warp's span begins in a buffer.
    #[inline(always)]
    pub fn start(self, tile: usize) -> usize {
        tile * self.tile() + warp::index() * self.span()
    }

    /// How much of the span at `start` lies in a buffer of `len`.
    #[inline(always)]
    pub fn count(self, start: usize, len: usize) -> usize {
        len.saturating_sub(start).min(self.span())
    }

    /// Where this lane's element number `item` is in the span.
    #[inline(always)]
    pub fn place(self, item: usize) -> usize {
        self.first() + self.step(item)
    }

    /// Whether that element is among the first `count`.
    #[inline(always)]
    pub fn has(self, item: usize, count: usize) -> bool {
        // Comparing each place itself would take a register for each.
        (self.step(item) as u32) < (count as u32).saturating_sub(self.first() as u32)
    }

    /// The place of this lane's first element.
    #[inline(always)]
    pub fn first(self) -> usize {
        warp::lane() * self.run
    }

    /// How far a lane's element number `item` is from its first. It is a constant.
    #[inline(always)]
    pub fn step(self, item: usize) -> usize {
        item / self.run * self.run * warp::size() + item % self.run
    }

    /// Whether a run of `T`s is one wide access.
    #[inline(always)]
    pub const fn is_wide<T>(self) -> bool {
        self.run * size_of::<T>() == size_of::<Wide>()
    }

    /// This lane's elements of the span at `start`, with `padding` for those past the end.
    #[inline(always)]
    pub fn load<T: Pod>(self, input: &[T], start: usize, padding: T) -> [T; MAX_ITEMS] {
        let mut items = [padding; MAX_ITEMS];
        let rest = window(input, start, self.span());
        let whole = rest.get(..self.span());
        if self.is_wide::<T>()
            && let Some(Ok(runs)) = whole.map(bytemuck::try_cast_slice::<T, Wide>)
        {
            let own = &runs[warp::lane()..];
            for row in 0..self.rows {
                unroll_fully();
                // A copy of the packet would be split into loads of single elements.
                let run = own[row * warp::size()].map(u32::to_ne_bytes);
                bytemuck::cast_slice_mut(&mut items[row * self.run..][..self.run])
                    .copy_from_slice(bytemuck::bytes_of(&run));
            }
        } else if let Some(whole) = whole {
            let own = &whole[self.first()..];
            for item in 0..self.items() {
                unroll_fully();
                items[item] = own[self.step(item)];
            }
        } else {
            let own = window(rest, self.first(), self.span());
            for item in 0..self.items() {
                unroll_fully();
                items[item] = own.get(self.step(item)).copied().unwrap_or(padding);
            }
        }
        items
    }

    /// Like [`load`](Self::load), of a span that `input` has all of, unless its elements are empty.
    #[inline(always)]
    pub fn load_whole<T: Pod>(self, input: &[T], start: usize) -> [T; MAX_ITEMS] {
        let span = if size_of::<T>() == 0 { &[] } else { &input[start..][..self.span()] };
        self.load(span, 0, T::zeroed())
    }

    /// The first `count` elements combined, which is at least one. `item` gives this lane's.
    #[inline(always)]
    pub fn fold<A: Exchange<Form>, Form>(
        self,
        count: usize,
        item: impl Fn(usize) -> A,
        combine: impl Fn(A, A) -> A + Copy,
    ) -> A {
        let (mut total, width) = (None, self.run * warp::size());
        for row in 0..self.rows {
            unroll_fully();
            let mut own = None;
            for n in row * self.run..(row + 1) * self.run {
                unroll_fully();
                if count == self.span() || self.has(n, count) {
                    own = Some(join(own, item(n), combine));
                }
            }
            let own = own.unwrap_or(A::blank());
            if count >= (row + 1) * width {
                total = Some(join(total, warp::reduce(own, combine), combine));
            } else if count > row * width {
                let lanes = (count - row * width).div_ceil(self.run);
                total = Some(join(total, fold_first(own, lanes, combine), combine));
            }
        }
        total.unwrap_or(A::blank())
    }
}

/// `right`, combined with what is on its `left`, if anything is.
#[inline(always)]
pub fn join<A>(left: Option<A>, right: A, combine: impl Fn(A, A) -> A) -> A {
    match left {
        Some(left) => combine(left, right),
        None => right,
    }
}

/// Like [`join`], where either side may be missing.
#[inline(always)]
pub fn join_any<A: Copy>(
    left: Option<A>,
    right: Option<A>,
    combine: impl Fn(A, A) -> A,
) -> Option<A> {
    match right {
        Some(right) => Some(join(left, right, combine)),
        None => left,
    }
}

/// The values of the first `lanes` lanes, combined. It is arbitrary if there are none.
#[inline(always)]
#[track_caller]
pub fn fold_first<A: Exchange<Form>, Form>(
    value: A,
    lanes: usize,
    combine: impl Fn(A, A) -> A,
) -> A {
    warp::shuffle(scan_real(value, warp::lane() < lanes, combine), lanes.wrapping_sub(1))
}

/// Like [`warp::scan`], among the first lanes, for which `is_real` holds.
#[inline(always)]
#[track_caller]
fn scan_real<A: Exchange<Form>, Form>(value: A, is_real: bool, combine: impl Fn(A, A) -> A) -> A {
    warp::scan(value, |left, own| if is_real { combine(left, own) } else { own })
}

/// What precedes this lane's value, and the total. Only so many of the first `lanes` have one.
#[inline(always)]
pub fn scan_lanes<A: Exchange<Form>, Form>(
    own: A,
    lanes: usize,
    combine: impl Fn(A, A) -> A,
) -> (Option<A>, A) {
    let through = scan_real(own, warp::lane() < lanes, combine);
    let left = warp::shuffle(through, warp::lane().wrapping_sub(1) % warp::size());
    (
        (warp::lane() > 0).then_some(left),
        warp::shuffle(through, lanes.wrapping_sub(1) % warp::size()),
    )
}

/// The warps of a block.
#[inline(always)]
pub fn warps() -> usize {
    THREADS / warp::size()
}

/// How many of the lanes below this one have a bit in `lanes`.
#[inline(always)]
pub fn count_below(lanes: u64) -> u32 {
    if warp::size() == 32 {
        (lanes as u32 & !(u32::MAX << warp::lane())).count_ones()
    } else {
        (lanes & !(u64::MAX << warp::lane())).count_ones()
    }
}

/// Up to `most` elements from `start` on. With a small bound, its indices take 32 bits.
#[inline(always)]
pub fn window<T>(all: &[T], start: usize, most: usize) -> &[T] {
    let rest = &all[start.min(all.len())..];
    &rest[..rest.len().min(most)]
}

/// `(first..end).step_by(step)`, which would start with a division.
#[inline(always)]
pub fn strided(mut next: usize, end: usize, step: usize) -> impl Iterator<Item = usize> {
    core::iter::from_fn(move || {
        let own = next;
        next = own.wrapping_add(step);
        (own < end).then_some(own)
    })
}
