//! Some lanes of a warp, which trade values while the others do something else.

use core::cell::Cell;
use core::marker::PhantomData;
use core::panic::Location;

use kernite_abi::UNKNOWN_ORDER;

use super::{Exchange, lane, lanes, size};
use crate::kernel::intrinsics;

/// Some lanes of a warp, and this one among them. [`active`], [`tile`] and [`match_any`] make one.
///
/// Its members are ranked from 0 in the order of their lanes. Every member must make the same call
/// to a method, apart from [`size`](Self::size), [`rank`](Self::rank) and [`mask`](Self::mask).
/// The warp's other lanes need not.
///
/// ```
/// # use kernite::prelude::*;
/// # let device = Device::cpu();
/// #[kernel]
/// fn keep_odd(values: &[u32], kept: &[Slot<u32>], count: &[AtomicU32]) {
///     let value = values[thread::global_index()];
///     if value % 2 == 1 {
///         let group = warp::active();
///         let first = group.once(|| count[0].fetch_add(group.size() as u32, Ordering::Relaxed));
///         kept[first as usize + group.rank()].set(value);
///     }
/// }
///
/// let (values, mut kept) = (device.upload(&[1, 2, 3, 4])?, device.zeroed(2)?);
/// keep_odd::launch(&device, Grid::new(1, 4), &values, &mut kept, &mut device.zeroed(1)?)?;
/// assert_eq!(kept.to_vec()?, [1, 3]);
/// # Ok::<(), kernite::Error>(())
/// ```
#[derive(Debug, Clone, Copy)]
pub struct Group {
    mask: u64,
    size: usize,
    rank: usize,
    /// The lanes of a whole tile, if it is one. That is a constant, and lets loops unroll.
    width: Option<usize>,
    /// It is of use to its own thread only.
    thread: PhantomData<*const ()>,
}

/// The lanes that run this call together: CUDA's `coalesced_threads` and `__activemask`.
///
/// It waits for no lane. Those that took the same way here usually come together, but a GPU may
/// split them, so a result must not depend on who is in the group. Lanes that leave a loop in
/// different turns may also be together; [`Group::match_any`] separates those whose values differ.
#[inline(always)]
pub fn active() -> Group {
    // SAFETY: this intrinsic takes no pointers.
    Group::of(unsafe { intrinsics::active_lanes(UNKNOWN_ORDER) })
}

/// This lane's run of `LANES` consecutive lanes: CUDA's `tiled_partition`. It waits for no lane.
///
/// `LANES` is a power of two up to 32. The last tile of a block may have fewer.
#[inline(always)]
pub fn tile<const LANES: usize>() -> Group {
    const { assert!(LANES.is_power_of_two() && LANES <= 32, "a tile has 1, 2, 4, 8, 16 or 32 lanes") };
    Group::run_of(LANES)
}

/// The lanes whose `key` has the same bits as this one's: CUDA's `__match_any_sync`.
///
/// Every lane of the warp must call it. With a `bool`, it gives the lanes that take each side of
/// a branch.
#[inline(always)]
#[track_caller]
pub fn match_any<Form>(key: impl Exchange<Form>) -> Group {
    Group::run_of(size()).match_any(key)
}

impl Group {
    #[inline(always)]
    fn of(mask: u64) -> Self {
        // Warps of 32 then count in one register.
        let mask = mask & lowest(size());
        let (size, rank) = (mask.count_ones() as usize, count_below(mask, lane()));
        Self { mask, size, rank, width: None, thread: PhantomData }
    }

    #[inline(always)]
    fn run_of(width: usize) -> Self {
        let (first, rank) = (lane() & width.wrapping_neg(), lane() & width.wrapping_sub(1));
        let is_whole = lanes() & width.wrapping_sub(1) == 0;
        let size = if is_whole { width } else { width.min(lanes().wrapping_sub(first)) };
        let mask = lowest(size).wrapping_shl(first as u32);
        Self { mask, size, rank, width: Some(width), thread: PhantomData }
    }

    /// The number of members.
    #[inline(always)]
    pub fn size(self) -> usize {
        self.size
    }

    /// This lane's place among the members.
    #[inline(always)]
    pub fn rank(self) -> usize {
        self.rank
    }

    /// A bit for each member, with lane 0 of the warp lowest.
    #[inline(always)]
    pub fn mask(self) -> u64 {
        self.mask
    }

    /// Waits for the other members. What any wrote before, all see after.
    #[inline(always)]
    #[track_caller]
    pub fn sync(self) {
        // SAFETY: this lane is among the members.
        unsafe { intrinsics::group_barrier(self.mask, Location::caller()) }
    }

    /// The members whose `key` has the same bits as this one's: CUDA's `labeled_partition`.
    #[inline(always)]
    #[track_caller]
    pub fn match_any<Form>(self, key: impl Exchange<Form>) -> Group {
        let (same, at) = (Cell::new(self.mask), Location::caller());
        key.map_words(|word| {
            // SAFETY: this lane is among the members.
            same.set(same.get() & unsafe { intrinsics::group_match(word, self.mask, at) });
            word
        });
        Self::of(same.get())
    }

    /// Runs `work` in the first member, and gives its result to all: CUDA's `invoke_one_broadcast`.
    #[inline(always)]
    #[track_caller]
    pub fn once<T: Exchange<Form>, Form>(self, work: impl FnOnce() -> T) -> T {
        self.shuffle(if self.rank == 0 { work() } else { T::blank() }, 0)
    }

    /// The `value` of the member of rank `from`, or this lane's own if there is no such member.
    #[inline(always)]
    #[track_caller]
    pub fn shuffle<T: Exchange<Form>, Form>(self, value: T, from: usize) -> T {
        let lane = if from == 0 || from < self.size { self.lane_of(from) } else { lane() };
        let at = Location::caller();
        // SAFETY: both lanes are among the members.
        value.map_words(
            #[inline(always)]
            |word| unsafe { intrinsics::group_shuffle(word, lane as u32, self.mask, at) },
        )
    }

    /// The `value` of the member whose rank is `distance` lower, or this lane's own.
    #[inline(always)]
    #[track_caller]
    pub fn shuffle_up<T: Exchange<Form>, Form>(self, value: T, distance: usize) -> T {
        self.shuffle(value, self.rank.checked_sub(distance).unwrap_or(self.rank))
    }

    /// The `value` of the member whose rank is `distance` higher, or this lane's own.
    #[inline(always)]
    #[track_caller]
    pub fn shuffle_down<T: Exchange<Form>, Form>(self, value: T, distance: usize) -> T {
        self.shuffle(value, self.rank.saturating_add(distance))
    }

    /// The `value` of the member whose rank differs in the bits of `mask`, or this lane's own.
    #[inline(always)]
    #[track_caller]
    pub fn shuffle_xor<T: Exchange<Form>, Form>(self, value: T, mask: usize) -> T {
        self.shuffle(value, self.rank ^ mask)
    }

    /// A bit for each member whose `vote` is true, with rank 0 lowest.
    #[inline(always)]
    #[track_caller]
    pub fn ballot(self, vote: bool) -> u64 {
        let (mut lanes, mut ranks) = (self.voters(vote), 0);
        if self.width.is_some() {
            return lanes.wrapping_shr(self.lane_of(0) as u32);
        }
        while lanes != 0 {
            let rank = count_below(self.mask, lanes.trailing_zeros() as usize);
            (lanes, ranks) =
                (lanes & lanes.wrapping_sub(1), ranks | 1_u64.wrapping_shl(rank as u32));
        }
        ranks
    }

    /// Whether some member's `vote` is true.
    #[inline(always)]
    #[track_caller]
    pub fn any(self, vote: bool) -> bool {
        self.voters(vote) != 0
    }

    /// Whether every member's `vote` is true.
    #[inline(always)]
    #[track_caller]
    pub fn all(self, vote: bool) -> bool {
        !self.any(!vote)
    }

    /// Gives every member the values of all, combined in their order. `combine` must be associative.
    #[inline(always)]
    #[track_caller]
    pub fn reduce<T: Exchange<Form>, Form>(self, mut value: T, combine: impl Fn(T, T) -> T) -> T {
        if self.width != Some(self.size) {
            return self.shuffle(self.scan(value, combine), self.size.wrapping_sub(1));
        }
        for round in 0..self.rounds() {
            let other = self.shuffle_xor(value, 1 << round);
            let is_first = self.rank >> round & 1 == 0;
            let (lower, upper) = if is_first { (value, other) } else { (other, value) };
            value = combine(lower, upper);
        }
        value
    }

    /// The values of the members up to and with this one, combined in their order.
    #[inline(always)]
    #[track_caller]
    pub fn scan<T: Exchange<Form>, Form>(self, mut value: T, combine: impl Fn(T, T) -> T) -> T {
        for round in 0..self.rounds() {
            let earlier = self.shuffle_up(value, 1 << round);
            if self.rank >= 1 << round {
                value = combine(earlier, value);
            }
        }
        value
    }

    /// Like [`scan`](Self::scan), without this lane's own value. The first member gets `identity`.
    #[inline(always)]
    #[track_caller]
    pub fn exclusive_scan<T: Exchange<Form>, Form>(
        self,
        value: T,
        identity: T,
        combine: impl Fn(T, T) -> T,
    ) -> T {
        let earlier = self.shuffle_up(self.scan(value, combine), 1);
        if self.rank == 0 { identity } else { earlier }
    }

    /// How often a distance must double to span the group.
    #[inline(always)]
    fn rounds(self) -> u32 {
        u8::BITS - (self.width.unwrap_or(self.size).wrapping_sub(1) as u8).leading_zeros()
    }

    #[inline(always)]
    #[track_caller]
    fn voters(self, vote: bool) -> u64 {
        // SAFETY: this lane is among the members.
        unsafe { intrinsics::group_ballot(vote.into(), self.mask, Location::caller()) & self.mask }
    }

    /// The lane of the member of `rank`.
    #[inline(always)]
    fn lane_of(self, rank: usize) -> usize {
        if let Some(width) = self.width {
            return lane() & width.wrapping_neg() | rank;
        } else if rank == 0 && size() == 32 {
            return (self.mask as u32).trailing_zeros() as usize;
        } else if rank == 0 {
            return self.mask.trailing_zeros() as usize;
        }
        // The last lane that has no more members below it.
        let mut lane = 0;
        for bit in (0..size().ilog2()).rev() {
            let further = lane | 1 << bit;
            lane = if count_below(self.mask, further) <= rank { further } else { lane };
        }
        lane
    }
}

/// The lowest `count` bits, which is from 1 to 64.
#[inline(always)]
fn lowest(count: usize) -> u64 {
    u64::MAX.wrapping_shr(count.wrapping_neg() as u32)
}

#[inline(always)]
fn count_below(mask: u64, lane: usize) -> usize {
    if size() == 32 {
        (mask as u32 & !u32::MAX.wrapping_shl(lane as u32)).count_ones() as usize
    } else {
        (mask & !u64::MAX.wrapping_shl(lane as u32)).count_ones() as usize
    }
}
