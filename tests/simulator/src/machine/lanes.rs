//! What an instruction sees: the lanes of a warp that run it together.

use std::ops::{Deref, DerefMut};
use std::slice;

use super::calls::Activation;
use super::grid::{Launch, World};
use super::products::Products;
use super::shared::SharedMemory;
use super::stores::PendingStore;

pub const WARP: usize = 32;

/// One register of each lane.
pub type Row = [u64; WARP];

/// Rows that start on a cache line, so that no vector access straddles two.
#[derive(Default)]
pub struct Rows(Vec<AlignedRow>);

#[derive(Clone)]
#[repr(C, align(64))]
struct AlignedRow(Row);

impl Rows {
    pub fn grow(&mut self, len: usize, value: u64) {
        self.0.resize(len.max(self.0.len()), AlignedRow([value; WARP]));
    }
}

impl Deref for Rows {
    type Target = [Row];

    fn deref(&self) -> &[Row] {
        // SAFETY: an `AlignedRow` is a `Row` with no padding.
        unsafe { slice::from_raw_parts(self.0.as_ptr().cast(), self.0.len()) }
    }
}

impl DerefMut for Rows {
    fn deref_mut(&mut self) -> &mut [Row] {
        // SAFETY: an `AlignedRow` is a `Row` with no padding.
        unsafe { slice::from_raw_parts_mut(self.0.as_mut_ptr().cast(), self.0.len()) }
    }
}

#[derive(Clone, Copy)]
pub enum Source {
    Register(u32),
    Literal(u32),
}

/// Something that the manual forbids or leaves undefined.
pub struct Misuse {
    pub lane: usize,
    pub cause: String,
}

#[cold]
pub fn misuse<T>(lane: usize, cause: impl Into<String>) -> Result<T, Box<Misuse>> {
    Err(Box::new(Misuse { lane, cause: cause.into() }))
}

#[inline(always)]
pub fn each_lane(mut mask: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = mask.trailing_zeros() as usize;
        (mask != 0).then(|| {
            mask &= mask - 1;
            lane % WARP
        })
    })
}

/// A `cp.async` that no wait has covered yet.
pub struct PendingCopy {
    pub lane: usize,
    /// How many groups its lane has committed since.
    pub age: u64,
    pub to: u64,
    pub data: [u8; 16],
    pub len: usize,
}

/// What a warp has besides its registers.
#[derive(Default)]
pub struct WarpState {
    /// Its place in its block.
    pub index: usize,
    pub thread_index: [Row; 3],
    /// The local memory of each lane in turn.
    pub stacks: Vec<u8>,
    pub copies: Vec<PendingCopy>,
    pub stores: Vec<PendingStore>,
    pub products: Products,
    /// The registers of each thread, if the kernel states them.
    pub register_count: Option<u32>,
    /// The lanes that have arrived at the cluster's barrier, which is not complete yet.
    pub arrived: u32,
    /// The lanes for which it is, and that have yet to wait for it.
    pub cleared: u32,
    /// How many more jumps back and calls it may make in this turn.
    pub budget: i32,
    pub has_polled: bool,
}

/// What the warps of a block have in common.
pub struct Environment<'a, 'w> {
    pub launch: &'a Launch,
    pub world: &'a mut World<'w>,
    pub block_index: [u32; 3],
    /// The block's place in its cluster.
    pub rank: usize,
    pub cluster: &'a mut [SharedMemory],
}

impl Environment<'_, '_> {
    pub fn shared(&mut self) -> &mut [u8] {
        &mut self.cluster[self.rank].bytes
    }
}

pub struct Lanes<'a, 'e, 'w> {
    /// Those that run the instruction.
    pub mask: u32,
    pub registers: &'a mut [Row],
    pub literals: &'a [Row],
    pub current: Activation,
    pub callers: &'a [Activation],
    pub warp: &'a mut WarpState,
    pub block: &'a mut Environment<'e, 'w>,
}

impl Lanes<'_, '_, '_> {
    #[inline(always)]
    pub fn read(&self, source: Source) -> &Row {
        match source {
            Source::Register(row) => &self.registers[row as usize],
            Source::Literal(row) => &self.literals[row as usize],
        }
    }

    #[inline(always)]
    pub fn write(&mut self, row: u32, values: &Row) {
        blend(&mut self.registers[row as usize], values, self.mask);
    }

    /// Whether a loop over the running lanes beats vector instructions over all.
    #[inline(always)]
    pub fn is_sparse(&self) -> bool {
        self.mask.count_ones() <= 3
    }

    /// Sets each running lane of `row` to `value(lane)`.
    #[inline(always)]
    pub fn set(&mut self, row: u32, mut value: impl FnMut(usize) -> u64) {
        let row = &mut self.registers[row as usize];
        if self.mask == u32::MAX {
            row.iter_mut().enumerate().for_each(|(lane, it)| *it = value(lane));
        } else {
            each_lane(self.mask).for_each(|lane| row[lane] = value(lane));
        }
    }

    /// The running lanes in which a predicate holds.
    #[inline(always)]
    pub fn where_true(&self, predicate: Source) -> u32 {
        let row = self.read(predicate);
        if self.is_sparse() {
            return each_lane(self.mask)
                .fold(0, |mask, lane| mask | (row[lane] as u32 & 1) << lane);
        }
        (0..WARP).fold(0, |mask, lane| mask | (row[lane] & 1) << lane) as u32 & self.mask
    }

    /// The first running lane.
    pub fn leader(&self) -> usize {
        self.mask.trailing_zeros() as usize % WARP
    }

    /// The running lanes whose 32 bits of `source` are the same as those of the first of `among`.
    pub fn agreeing(&self, source: Source, among: u32) -> (u32, u32) {
        let row = self.read(source);
        let value = row[among.trailing_zeros() as usize] as u32;
        let same =
            (0..WARP).fold(0, |mask, lane| mask | u32::from(row[lane] as u32 == value) << lane);
        (same & among, value)
    }

    /// Notes that the lanes may be waiting for another thread, which must then get its turn soon.
    pub fn poll(&mut self) {
        self.warp.has_polled = true;
        self.warp.budget -= 16;
    }
}

#[inline(always)]
pub fn blend(row: &mut Row, values: &Row, mask: u32) {
    if mask == u32::MAX {
        *row = *values;
    } else {
        for lane in 0..WARP {
            let chosen = (u64::from(mask) >> lane & 1).wrapping_neg();
            row[lane] ^= (row[lane] ^ values[lane]) & chosen;
        }
    }
}
