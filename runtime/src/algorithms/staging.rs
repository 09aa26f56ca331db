//! A warp's span in shared memory, where it takes no registers while its block waits for others.
//!
//! A lane can walk consecutive elements there. It has an odd number of runs, so no banks conflict.

use super::lanes::{Shape, Wide, strided, window};
use super::tuning::AHEAD;
use crate::hint::{prefetch, unroll, unroll_fully};
use crate::{Pod, Slot, async_copy, block, warp};

/// The most elements in a run.
const MAX_RUN: usize = size_of::<Wide>();

/// The most elements of a lane. The compiler drops those that a shape leaves unused.
pub const MAX_ITEMS: usize = 64;

/// The shared memory for a tile of `T`s.
#[inline(always)]
pub const fn bytes<T>(shape: Shape) -> usize {
    shape.tile() * size_of::<T>()
}

#[derive(Clone, Copy)]
pub struct Staged<T: 'static> {
    shape: Shape,
    pub cells: &'static [Slot<T>],
    /// The same bytes.
    packets: &'static [Slot<Wide>],
}

impl<T: Pod> Staged<T> {
    /// This warp's part of the tile that follows so many bytes of dynamic shared memory.
    #[inline(always)]
    pub fn new(shape: Shape, offset: usize) -> Self {
        let packets = |elements: usize| elements * size_of::<T>() / size_of::<Wide>();
        let (_, cells) = block::carve_shared::<(Slot<u8>, Slot<T>)>([offset, shape.tile()]);
        let (_, all) =
            block::carve_shared::<(Slot<u8>, Slot<Wide>)>([offset, packets(shape.tile())]);
        Self {
            shape,
            cells: &cells[shape.start(0)..][..shape.span()],
            packets: &all[warp::index() * packets(shape.span())..][..packets(shape.span())],
        }
    }

    /// Starts to fetch the span at `start`, with zeros past the end. [`arrive`] waits for it.
    #[inline(always)]
    pub fn fetch(self, input: &[T], start: usize) {
        let (own, span) = (window(input, start, self.shape.span()), self.shape.span());
        // The later block then waits for the cache and not for memory, and so do those that wait for it.
        if let Some(later) = input.get(start + AHEAD * self.shape.tile() + self.first()) {
            prefetch(later);
        }
        if let Some(Ok(packets)) = own.get(..span).map(bytemuck::try_cast_slice::<T, Wide>) {
            self.each_packet(|n| async_copy::start(&self.packets[n], &packets[n]));
        } else {
            for n in strided(warp::lane(), span, warp::size()) {
                unroll::<1>();
                match own.get(n) {
                    Some(element) => async_copy::start(&self.cells[n], element),
                    None => self.cells[n].set(T::zeroed()),
                }
            }
        }
    }

    /// Copies the whole span to `output`.
    #[inline(always)]
    pub fn store(self, output: &[Slot<Wide>]) {
        let output = &output[..self.packets.len()];
        self.each_packet(|n| output[n].set(self.packets[n].get()));
    }

    #[inline(always)]
    fn each_packet(self, copy: impl Fn(usize)) {
        for turn in 0..self.packets.len().div_ceil(warp::size()) {
            unroll_fully();
            let n = turn * warp::size() + warp::lane();
            if n < self.packets.len() {
                copy(n);
            }
        }
    }

    /// The place in the span of the first of this lane's consecutive elements.
    #[inline(always)]
    pub fn first(self) -> usize {
        warp::lane() * self.shape.items()
    }

    /// The element before those, given the one that is `earlier` than the span.
    #[inline(always)]
    pub fn before_first(self, earlier: Option<T>) -> Option<T> {
        self.first().checked_sub(1).map(|place| self.cells[place].get()).or(earlier)
    }

    /// How many of this lane's elements are among the first `count` of the span.
    #[inline(always)]
    pub fn own(self, count: usize) -> u32 {
        (count as u32).saturating_sub(self.first() as u32)
    }

    /// One run of this lane's consecutive elements.
    #[inline(always)]
    pub fn run(self, row: usize) -> [T; MAX_RUN] {
        let (mut items, run) = ([T::zeroed(); MAX_RUN], self.shape.run);
        if self.shape.is_wide::<T>() {
            let packet = self.packets[warp::lane() * self.shape.rows + row].get();
            bytemuck::cast_slice_mut(&mut items[..run])
                .copy_from_slice(bytemuck::bytes_of(&packet));
        } else {
            for n in 0..run {
                unroll_fully();
                items[n] = self.cells[self.first() + row * run + n].get();
            }
        }
        items
    }

    /// All of this lane's consecutive elements.
    #[inline(always)]
    pub fn items(self) -> [T; MAX_ITEMS] {
        let (mut items, run) = ([T::zeroed(); MAX_ITEMS], self.shape.run);
        for row in 0..self.shape.rows {
            unroll_fully();
            items[row * run..][..run].copy_from_slice(&self.run(row)[..run]);
        }
        items
    }

    /// Writes the cell at `place`, which is in the span. Unlike a check, the bound costs no branch.
    #[inline(always)]
    pub fn set(self, place: u32, value: T) {
        self.cells[place.min(self.cells.len() as u32 - 1) as usize].set(value);
    }

    /// Has the warp fill `output` with the elements from `first` on. Its stores coalesce.
    #[inline(always)]
    pub fn copy_out(self, first: usize, output: &[Slot<T>]) {
        let own = window(self.cells, first, output.len());
        for n in strided(warp::lane(), own.len(), warp::size()) {
            unroll::<4>();
            output[n].set(own[n].get());
        }
    }

    #[inline(always)]
    pub fn set_run(self, row: usize, items: [T; MAX_RUN]) {
        let run = self.shape.run;
        if self.shape.is_wide::<T>() {
            let packet = bytemuck::pod_read_unaligned(bytemuck::cast_slice(&items[..run]));
            self.packets[warp::lane() * self.shape.rows + row].set(packet);
        } else {
            for n in 0..run {
                unroll_fully();
                self.cells[self.first() + row * run + n].set(items[n]);
            }
        }
    }
}

/// Waits for what the warp has fetched.
#[inline(always)]
pub fn arrive() {
    async_copy::commit();
    async_copy::wait::<0>();
    warp::sync();
}
