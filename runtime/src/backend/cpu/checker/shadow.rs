//! The last accesses to each cell, kept by pages of addresses.
//!
//! A page is divided into grains, which get finer as soon as an access would split one.

use std::collections::HashMap;
use std::iter::repeat_n;
use std::ops::Range;

use kernite_abi::Caller;

use super::crowds::List;
use super::footprint::{Footprint, Footprints};
use super::handovers::Offer;
use super::kind::{CROWDS, Kind, Kinds};
use super::order::Stamp;

pub const PAGE_BYTES: usize = 4096;

/// The pages that can be found without hashing.
const RECENT_PAGES: usize = 1024;

/// One access. The default is none.
#[derive(Clone, Copy, Default)]
pub struct Touch {
    pub stamp: Stamp,
    pub at: Option<Caller>,
}

#[derive(Default)]
pub struct Page {
    pub is_shared: bool,
    /// The logarithm of a grain's bytes.
    shift: u32,
    /// The kinds of which it has crowds.
    pub kinds: Kinds,
    /// Each has a record for each grain, or is empty until the first is needed.
    writes: Vec<Touch>,
    pairs: [[Vec<Touch>; 2]; CROWDS.len()],
    rests: [Vec<List>; CROWDS.len()],
    offers: Vec<Offer>,
    /// Of global memory only.
    footprint: Footprint,
}

pub struct Shadow {
    pages: Vec<Page>,
    /// Where in `pages` each page number is.
    positions: HashMap<usize, usize>,
    /// The positions that no page number has.
    spare: Vec<usize>,
    recent: Box<[(usize, usize); RECENT_PAGES]>,
    /// Whether other cores check blocks too.
    keeps_footprints: bool,
}

impl Shadow {
    pub fn new(keeps_footprints: bool) -> Self {
        let recent = Box::new([(usize::MAX, 0); _]);
        Self {
            pages: Vec::new(),
            positions: HashMap::new(),
            spare: Vec::new(),
            recent,
            keeps_footprints,
        }
    }

    /// Marks the pages of `addresses`, which starts with one, as shared memory.
    pub fn mark_shared(&mut self, addresses: Range<usize>) {
        for address in addresses.step_by(PAGE_BYTES) {
            self.page(address / PAGE_BYTES).is_shared = true;
        }
    }

    /// Forgets global memory, once `others` has its use. Returns false if that is a race.
    pub fn hand_over(&mut self, others: &mut Footprints) -> bool {
        let mut is_apart = true;
        for (number, position) in self.positions.extract_if(|_, &mut at| !self.pages[at].is_shared)
        {
            is_apart &= others.add(number, &self.pages[position].footprint);
            self.spare.push(position);
            let (recent, _) = &mut self.recent[number % RECENT_PAGES];
            *recent = usize::MAX;
        }
        is_apart
    }

    /// Whether any `Slot` has been used.
    pub fn is_used(&self) -> bool {
        self.pages.iter().any(|page| page.is_used_at(0..PAGE_BYTES))
    }

    /// Whether a `Slot` among `addresses` has been used.
    pub fn is_used_at(&self, Range { start, end }: Range<usize>) -> bool {
        (start / PAGE_BYTES..end.div_ceil(PAGE_BYTES)).any(|number| {
            let [start, end] = [start, end].map(|at| at.saturating_sub(number * PAGE_BYTES));
            let page = self.positions.get(&number).map(|&position| &self.pages[position]);
            page.is_some_and(|page| page.is_used_at(start..end.min(PAGE_BYTES)))
        })
    }

    /// The page of `address`, and the first grain of an access to `size` bytes from there.
    #[inline(always)]
    pub fn grain(&mut self, address: usize, size: usize, kind: Kind) -> (&mut Page, usize) {
        let keeps_footprints = self.keeps_footprints;
        let (page, start) = (self.page(address / PAGE_BYTES), address % PAGE_BYTES);
        let end = PAGE_BYTES.min(start + size);
        let shift = (start | end).trailing_zeros();
        if shift < page.shift {
            page.refine(shift);
        }
        if keeps_footprints && !page.is_shared {
            page.footprint.add(start..end, kind.writes());
        }
        let grain = start >> page.shift;
        (page, grain)
    }

    #[inline(always)]
    fn page(&mut self, number: usize) -> &mut Page {
        let (recent, position) = self.recent[number % RECENT_PAGES];
        let position = if recent == number { position } else { self.look_up(number) };
        &mut self.pages[position]
    }

    #[cold]
    fn look_up(&mut self, number: usize) -> usize {
        let position = *self.positions.entry(number).or_insert_with(|| {
            let position = self.spare.pop().unwrap_or_else(|| {
                self.pages.push(Page::default());
                self.pages.len() - 1
            });
            self.pages[position].clear();
            position
        });
        self.recent[number % RECENT_PAGES] = (number, position);
        position
    }
}

impl Page {
    fn clear(&mut self) {
        self.shift = PAGE_BYTES.ilog2();
        self.writes.clear();
        for kind in std::mem::take(&mut self.kinds) {
            self.pairs[kind as usize].iter_mut().for_each(Vec::clear);
            self.rests[kind as usize].clear();
        }
        self.offers.clear();
        self.footprint = Footprint::default();
    }

    #[inline(always)]
    pub fn grain_bytes(&self) -> usize {
        1 << self.shift
    }

    #[inline(always)]
    pub fn last_write(&self, grain: usize) -> Touch {
        self.writes.get(grain).copied().unwrap_or_default()
    }

    #[inline(always)]
    pub fn record_write(&mut self, grain: usize, write: Touch) {
        *entry(&mut self.writes, self.shift, grain) = write;
    }

    #[inline(always)]
    pub fn pair(&self, kind: Kind, grain: usize) -> [Touch; 2] {
        let [first, second] = &self.pairs[kind as usize];
        [
            first.get(grain).copied().unwrap_or_default(),
            second.get(grain).copied().unwrap_or_default(),
        ]
    }

    #[inline(always)]
    pub fn set_in_pair(&mut self, kind: Kind, which: usize, grain: usize, touch: Touch) {
        self.kinds.add(kind);
        *entry(&mut self.pairs[kind as usize][which], self.shift, grain) = touch;
    }

    #[inline(always)]
    pub fn rest(&self, kind: Kind, grain: usize) -> List {
        self.rests[kind as usize].get(grain).copied().unwrap_or_default()
    }

    #[inline(always)]
    pub fn set_rest(&mut self, kind: Kind, grain: usize, rest: List) {
        if rest != self.rest(kind, grain) {
            *entry(&mut self.rests[kind as usize], self.shift, grain) = rest;
        }
    }

    #[inline(always)]
    pub fn forget_crowds(&mut self, grain: usize) {
        for kind in self.kinds {
            for touch in self.pairs[kind as usize].iter_mut().filter_map(|it| it.get_mut(grain)) {
                *touch = Touch::default();
            }
            self.set_rest(kind, grain, List::default());
        }
    }

    /// What the atomic that starts at `grain` hands to a thread that reads it.
    #[inline(always)]
    pub fn offer(&self, grain: usize) -> Offer {
        self.offers.get(grain).copied().unwrap_or_default()
    }

    #[inline(always)]
    pub fn set_offer(&mut self, grain: usize, offer: Offer) {
        *entry(&mut self.offers, self.shift, grain) = offer;
    }

    fn is_used_at(&self, bytes: Range<usize>) -> bool {
        let mut grains = bytes.start >> self.shift..bytes.end.div_ceil(self.grain_bytes());
        grains.any(|it| self.last_write(it).at.or(self.pair(Kind::Read, it)[0].at).is_some())
    }

    #[cold]
    fn refine(&mut self, shift: u32) {
        let parts = 1 << (self.shift - shift);
        repeat_each(&mut self.writes, parts);
        self.pairs.iter_mut().flatten().for_each(|touches| repeat_each(touches, parts));
        self.rests.iter_mut().for_each(|rests| repeat_each(rests, parts));
        repeat_each(&mut self.offers, parts);
        self.shift = shift;
    }
}

fn repeat_each<T: Copy>(records: &mut Vec<T>, times: usize) {
    // An empty one keeps its room.
    if !records.is_empty() {
        *records = records.iter().flat_map(|&record| repeat_n(record, times)).collect();
    }
}

#[inline(always)]
fn entry<T: Clone + Default>(records: &mut Vec<T>, shift: u32, grain: usize) -> &mut T {
    if records.is_empty() {
        records.resize(PAGE_BYTES >> shift, T::default());
    }
    &mut records[grain]
}
