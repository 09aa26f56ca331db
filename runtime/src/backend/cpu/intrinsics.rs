//! The CPU's version of each intrinsic. `kernite_abi` says what they do and need.

use std::any::TypeId;
use std::cell::RefCell;
use std::panic::Location;
use std::ptr;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64, compiler_fence, fence};
use std::time::{Duration, Instant};

use kernite_abi::{
    Allocation, Caller, ConstantHeader, DYNAMIC_SHARED_ALIGN, Intrinsics, Native, UNKNOWN_ORDER,
    id_bytes,
};

use super::checker::{Checker, Operation, hooks};
use super::current::{CURRENT, Mode, is_checked, read_worker, with_worker};
use super::schedule::{MAX_LANES, Meeting, Stop, WHOLE_WARP, each_lane};
use super::shared::SharedMemory;
use crate::kernel::intrinsics::OnCpu;

/// One fence in so many lets the block's other threads run, in case its thread spins on one.
const FENCES_PER_PAUSE: usize = 1024;

// The functions of indices are not `#[inline(always)]`: in a dev build they would double a small kernel.
macro_rules! axes {
    ($($x:ident $y:ident $z:ident: |$worker:ident| $value:expr;)*) => {
        $(axes!($x 0 $worker $value); axes!($y 1 $worker $value); axes!($z 2 $worker $value);)*
    };
    ($name:ident $axis:literal $worker:ident $value:expr) => {
        #[inline]
        unsafe fn $name() -> u32 {
            read_worker(|$worker| $value[$axis])
        }
    };
}

macro_rules! buffers {
    ($($name:ident)*) => {$(
        #[inline(always)]
        unsafe fn $name(address: &usize, _align: usize) -> *mut u8 {
            ptr::with_exposed_provenance_mut(*address)
        }
    )*};
}

fn shared(allocation: &Allocation) -> *mut u8 {
    with_worker(|worker| {
        worker.shared.find(allocation.id).unwrap_or_else(|| {
            let add = |memory: &SharedMemory| match &worker.checker {
                Some(checker) => checker.borrow_mut().add_shared(memory, allocation),
                None => memory.add(allocation, 0),
            };
            let Some((cluster, rank)) = worker.cluster() else { return add(&worker.shared) };
            let start = cluster.find(rank, allocation.id, |memory| _ = add(memory));
            worker.shared.borrow(allocation, start);
            start
        })
    })
}

fn note_fence(fence: Operation) {
    with_worker(|worker| {
        worker.check(|checker| checker.fence(worker.rank(), fence));
        worker.fences.update(|count| (count + 1) % FENCES_PER_PAUSE);
        // An image pauses at the atomic.
        if worker.fences.get() == 0 && worker.running.image.is_none() {
            worker.wait(Stop::new(Meeting::Pause, 0, Location::caller()));
        }
    });
}

#[inline]
fn looping_index() -> Option<usize> {
    CURRENT.with(|now| (now.mode.get() == Mode::Looping).then(|| now.index.get() as usize))
}

/// Runs `$step` for each of the widest words that make up a cell, as `$atomic` beside `$plain`.
macro_rules! for_each_word {
    ($cell:ident, $other:ident, $size:ident, $align:ident, |$atomic:ident, $plain:ident| $step:expr) => {
        for_each_word!(@match $cell $other $size $align $atomic $plain $step;
            1 => AtomicU8, u8; 2 => AtomicU16, u16; 4 => AtomicU32, u32; _ => AtomicU64, u64)
    };
    (@match $cell:ident $other:ident $size:ident $align:ident $atomic:ident $plain:ident $step:expr;
     $($width:pat => $atomic_type:ty, $word:ty);*) => {
        match $align {$(
            $width => {
                for i in 0..$size / size_of::<$word>() {
                    let $atomic = <$atomic_type>::from_ptr($cell.cast::<$word>().add(i));
                    let $plain = $other.cast::<$word>().add(i);
                    $step;
                }
            }
        )*}
    };
}

impl Intrinsics for OnCpu {
    axes! {
        thread_index_x thread_index_y thread_index_z: |worker| worker.thread();
        block_index_x block_index_y block_index_z: |worker| worker.block.get();
        block_dim_x block_dim_y block_dim_z: |worker| worker.shape.threads;
        grid_dim_x grid_dim_y grid_dim_z: |worker| worker.shape.blocks;
    }

    // The functions that wait are inlined, as a return after a switch of stacks is mispredicted.
    #[inline]
    unsafe fn barrier(at: Caller) {
        with_worker(|worker| worker.wait(Stop::new(Meeting::Barrier, 0, at)));
    }

    unsafe fn grid_barrier(at: Caller) {
        with_worker(|worker| worker.wait(Stop::new(Meeting::GridBarrier, 0, at)));
    }

    #[inline]
    unsafe fn cluster_size() -> u32 {
        read_worker(|worker| worker.running.cluster() as u32)
    }

    unsafe fn cluster_barrier(at: Caller) {
        with_worker(|worker| worker.wait(Stop::new(Meeting::ClusterBarrier, 0, at)));
    }

    unsafe fn cluster_peer(cells: *const u8, rank: u32) -> *const u8 {
        let peer = with_worker(|worker| {
            worker.cluster().and_then(|(cluster, own)| cluster.peer(cells, [own, rank as usize]))
        });
        peer.unwrap_or(ptr::null())
    }

    unsafe fn block_fence() {
        // A block runs on one core.
        compiler_fence(SeqCst);
        note_fence(Operation::BLOCK_FENCE);
    }

    unsafe fn grid_fence() {
        fence(SeqCst);
        note_fence(Operation::GRID_FENCE);
    }

    #[inline]
    unsafe fn known_global_index() -> usize {
        looping_index().unwrap_or(usize::MAX)
    }

    #[inline]
    unsafe fn sole_index(len: usize) -> usize {
        looping_index().unwrap_or_else(|| {
            read_worker(|worker| worker.note_disjoint(len));
            usize::MAX
        })
    }

    #[inline]
    unsafe fn grid_threads() -> usize {
        crate::grid::dim().volume().wrapping_mul(crate::block::threads())
    }

    #[inline(always)]
    unsafe fn covers(_: usize, _: usize) -> u32 {
        0
    }

    #[inline(always)]
    unsafe fn note_global_index(index: usize) -> usize {
        index
    }

    #[inline(always)]
    unsafe fn in_buffer(pointer: *const u8) -> *const u8 {
        pointer
    }

    #[inline(always)]
    unsafe fn note_extent(_: *mut u8, _: usize, _: usize) {}

    #[inline(always)]
    unsafe fn assume_no_panics() {}

    #[inline(always)]
    unsafe fn block_scoped(atomic: *const u8) -> *const u8 {
        if is_checked() {
            hooks::note_scope(atomic);
        }
        atomic
    }

    #[inline]
    unsafe fn warp_size() -> u32 {
        read_worker(|worker| worker.running.options.warp_size() as u32)
    }

    #[inline]
    unsafe fn warp_barrier(at: Caller) {
        with_worker(|worker| worker.wait(Stop::new(Meeting::WarpBarrier, 0, at)));
    }

    #[inline]
    unsafe fn shuffle(value: u32, lane: u32, at: Caller) -> u32 {
        // SAFETY: the caller's contract is the same.
        unsafe { Self::group_shuffle(value, lane, WHOLE_WARP, at) }
    }

    #[inline]
    unsafe fn shuffle_xor(value: u32, lane: u32, mask: u32, at: Caller) -> u32 {
        // SAFETY: the caller's contract is the same.
        unsafe { Self::shuffle(value, lane ^ mask, at) }
    }

    #[inline]
    unsafe fn ballot(vote: u32, at: Caller) -> u64 {
        // SAFETY: this intrinsic takes no pointers.
        unsafe { Self::group_ballot(vote, WHOLE_WARP, at) }
    }

    unsafe fn active_lanes(order: u32) -> u64 {
        with_worker(|worker| {
            // The native function's calls do not show which branch or turn they are in.
            if order == UNKNOWN_ORDER {
                return 1 << (worker.rank() % worker.running.options.warp_size());
            }
            worker.wait(Stop::new(Meeting::Active, order, Location::caller()));
            worker.present.get()
        })
    }

    #[inline]
    unsafe fn group_barrier(members: u64, at: Caller) {
        let meeting = Meeting::WarpBarrier;
        with_worker(|worker| worker.wait(Stop { meeting, value: 0, members, at }));
    }

    #[inline]
    unsafe fn group_shuffle(value: u32, lane: u32, members: u64, at: Caller) -> u32 {
        with_worker(|worker| {
            worker.wait(Stop { meeting: Meeting::Shuffle, value, members, at });
            worker.exchanged[lane as usize % MAX_LANES].get()
        })
    }

    #[inline]
    unsafe fn group_ballot(vote: u32, members: u64, at: Caller) -> u64 {
        with_worker(|worker| {
            worker.wait(Stop { meeting: Meeting::Ballot, value: vote, members, at });
            worker.votes.get()
        })
    }

    unsafe fn group_match(key: u32, members: u64, at: Caller) -> u64 {
        with_worker(|worker| {
            worker.wait(Stop { meeting: Meeting::Match, value: key, members, at });
            let same =
                each_lane(worker.present.get()).filter(|&it| worker.exchanged[it].get() == key);
            same.fold(0, |mask, lane| mask | 1 << lane)
        })
    }

    #[inline(always)]
    unsafe fn target() -> u32 {
        0
    }

    unsafe fn native(_: &Native, _: *mut u64) {
        panic!("the CPU device cannot run a GPU's assembly; put it behind `target::current()`")
    }

    #[inline(always)]
    unsafe fn unroll(_copies: u32) {}

    unsafe fn clock() -> u64 {
        if is_checked() {
            with_worker(|worker| worker.note_progress());
        }
        let mut now = libc::timespec { tv_sec: 0, tv_nsec: 0 };
        // SAFETY: the pointer is to a local.
        unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut now) };
        now.tv_sec as u64 * 1_000_000_000 + now.tv_nsec as u64
    }

    /// The checker's runs must repeat, and its threads take turns by their atomics.
    unsafe fn sleep(nanoseconds: u32) {
        let end = Instant::now() + Duration::from_nanos(nanoseconds.into());
        let mut is_over = is_checked();
        while !is_over {
            with_worker(|worker| worker.wait(Stop::new(Meeting::Pause, 0, Location::caller())));
            is_over = Instant::now() >= end;
        }
    }

    unsafe fn pause() {
        with_worker(|worker| {
            let is_stuck = |checker: &RefCell<Checker>| {
                checker.borrow_mut().deadlock.is_likely(worker.threads)
            };
            // The turn then ends at an atomic, where the checker looks for a deadlock.
            if worker.running.image.is_none() || !worker.checker.as_ref().is_some_and(is_stuck) {
                worker.wait(Stop::new(Meeting::Pause, 0, Location::caller()));
            }
        });
    }

    #[inline(always)]
    unsafe fn shared(allocation: &'static Allocation) -> *mut u8 {
        shared(allocation)
    }

    unsafe fn dynamic_shared() -> *mut u8 {
        enum Dynamic {}
        let size = read_worker(|worker| worker.shape.shared_bytes);
        shared(&Allocation { id: TypeId::of::<Dynamic>(), size, align: DYNAMIC_SHARED_ALIGN })
    }

    unsafe fn dynamic_shared_bytes() -> u32 {
        read_worker(|worker| worker.shape.shared_bytes as u32)
    }

    #[inline]
    unsafe fn constant(header: *const ConstantHeader) -> *const u8 {
        // SAFETY: the pointer is to a whole constant.
        let (id, initial_offset) = unsafe { ((*header).allocation.id, (*header).initial_offset) };
        let id = id_bytes(id);
        read_worker(|worker| {
            match worker.running.constants.iter().find(|(written, _)| *written == id) {
                Some(&(_, address)) => ptr::with_exposed_provenance(address),
                None => header.cast::<u8>().wrapping_add(initial_offset),
            }
        })
    }

    #[inline(always)]
    unsafe fn read_cell(to: *mut u8, cell: *mut u8, size: usize, align: usize, at: Caller) {
        if is_checked() {
            // SAFETY: the cell is live.
            unsafe { hooks::read(cell, size, at) };
        }
        // SAFETY: both places have this layout.
        unsafe { for_each_word!(cell, to, size, align, |from, to| to.write(from.load(Relaxed))) }
    }

    #[inline(always)]
    unsafe fn write_cell(cell: *mut u8, from: *const u8, size: usize, align: usize, at: Caller) {
        if is_checked() {
            // SAFETY: the cell is live.
            unsafe { hooks::write(cell, size, at) };
        }
        // SAFETY: both places have this layout.
        unsafe {
            for_each_word!(cell, from, size, align, |to, from| to.store(from.read(), Relaxed))
        }
    }

    #[inline(always)]
    unsafe fn note_atomics(start: *const u8, bytes: usize) {
        if is_checked() {
            hooks::note_atomics(start, bytes);
        }
    }

    #[inline]
    unsafe fn atomic_add_f32(cell: *mut f32, value: f32, _ordering: u32) -> f32 {
        // SAFETY: the pointer is to an atomic of this size.
        let cell = unsafe { AtomicU32::from_ptr(cell.cast()) };
        f32::from_bits(cell.update(Relaxed, Relaxed, |old| (f32::from_bits(old) + value).to_bits()))
    }

    #[inline]
    unsafe fn atomic_add_f64(cell: *mut f64, value: f64, _ordering: u32) -> f64 {
        // SAFETY: the pointer is to an atomic of this size.
        let cell = unsafe { AtomicU64::from_ptr(cell.cast()) };
        f64::from_bits(cell.update(Relaxed, Relaxed, |old| (f64::from_bits(old) + value).to_bits()))
    }

    buffers!(read_only_buffer disjoint_buffer cell_buffer);

    unsafe fn mailbox() -> *mut u8 {
        read_worker(|worker| ptr::from_ref(worker.running.mailbox).cast_mut().cast())
    }

    unsafe fn kernel_tag() -> u32 {
        unreachable!("the CPU catches a panic itself")
    }

    unsafe fn exit() -> ! {
        unreachable!("the CPU catches a panic itself")
    }
}
