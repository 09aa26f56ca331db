//! Cells that are handed over by the orderings of `core`'s atomics and fences.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{compiler_fence, fence};

use kernite::prelude::*;
use kernite::{ErrorKind, Globals, Resident, Result, field};
use kernite_tests::assert_error;

use crate::{assert_found, run, sync_if};

trait Side: Fn(&AtomicU32) -> u32 + Copy + Send + Sync + 'static {}

impl<F: Fn(&AtomicU32) -> u32 + Copy + Send + Sync + 'static> Side for F {}

/// One block writes a cell and raises a flag, for which the next waits.
fn hand_over(raise: impl Side, read: impl Side) -> Result<u32> {
    let body = move |cells: &[Slot<u32>], flag: &AtomicU32, _| {
        if block::index().x == 0 {
            cells[0].set(7);
            raise(flag);
        } else {
            while read(flag) == 0 {}
            cells[1].set(cells[0].get());
        }
    };
    Ok(run(&Device::checker(), Grid::new(2, 1), body, true)?[1])
}

fn raise_after(fence: impl Fn() + Copy + Send + Sync + 'static) -> impl Side {
    move |flag: &AtomicU32| {
        fence();
        flag.swap(1, Relaxed)
    }
}

fn read_before(fence: impl Fn() + Copy + Send + Sync + 'static) -> impl Side {
    move |flag: &AtomicU32| (flag.load(Relaxed), fence()).0
}

#[test]
fn a_release_of_any_kind_reaches_an_acquire_of_any_kind() -> Result<()> {
    let (release, acquire) = (|f: &AtomicU32| f.swap(1, Release), |f: &AtomicU32| f.load(Acquire));
    let read = [
        hand_over(release, acquire)?,
        hand_over(release, read_before(grid::fence))?,
        hand_over(raise_after(grid::fence), acquire)?,
        hand_over(raise_after(|| fence(Release)), read_before(|| fence(Acquire)))?,
        hand_over(|f: &AtomicU32| f.fetch_or(1, SeqCst), read_before(grid::fence))?,
    ];
    assert_eq!(read, [7; 5]);
    Ok(())
}

#[test]
fn one_side_alone_orders_nothing() {
    for outcome in [
        hand_over(|f: &AtomicU32| f.swap(1, Relaxed), |f: &AtomicU32| f.load(Acquire)),
        hand_over(|f: &AtomicU32| f.swap(1, Release), |f: &AtomicU32| f.load(Relaxed)),
        hand_over(raise_after(|| compiler_fence(SeqCst)), read_before(|| fence(Acquire))),
    ] {
        assert_error(outcome, ErrorKind::Hazard, &["data race on cell 0", "`Release`"]);
    }
}

#[test]
fn a_write_after_the_release_is_not_handed_over() {
    let phrases = ["writes it at +4", "reads it at +7"];
    assert_found(Grid::new(2, 1), &phrases, |cells, flag, is_mended| {
        if block::index().x == 0 {
            cells[0].set(7);
            flag.store(1, Release);
            cells[usize::from(is_mended)].set(8);
        } else {
            while flag.load(Acquire) == 0 {}
            cells[2].set(cells[0].get());
        }
    });
}

#[test]
fn a_block_releases_only_what_a_barrier_has_gathered() {
    let phrases = ["(1, 0, 0) of block (0, 0, 0) writes it at +1", "reads it at +4"];
    let cells = assert_found(Grid::new(5, 40), &phrases, |cells, finished, is_mended| {
        cells[thread::global_index()].set(1);
        sync_if(is_mended);
        if thread::rank() == 0 && finished.fetch_add(1, AcqRel) == 4 {
            cells[255].set(cells[..200].iter().map(|cell| cell.get()).sum());
        }
    });
    assert_eq!(cells[255], 200);
}

#[test]
fn a_kernel_that_hands_over_still_needs_its_other_barriers() {
    assert_found(Grid::new(2, 64), &["shared memory"], |cells, finished, is_mended| {
        let (staged, i) = (shared!([Slot<u32>; 64]), thread::rank());
        staged[i].set(1);
        sync_if(is_mended);
        cells[thread::global_index()].set(staged[63 - i].get());
        block::sync();
        if i == 0 && finished.fetch_add(1, AcqRel) == 1 {
            cells[255].set(cells[0].get());
        }
    });
}

/// Adds 1 to `cell` under a lock.
#[track_caller]
pub fn count(lock: &AtomicU32, cell: &Slot<u32>) {
    while lock.compare_exchange(0, 1, Acquire, Relaxed).is_err() {}
    cell.set(cell.get() + 1);
    lock.store(0, Release);
}

#[test]
fn a_lock_guards_only_what_is_inside() {
    let phrases = ["(9, 0, 0) of block (1, 0, 0) reads it at +3", "writes it at +1"];
    let cells = assert_found(Grid::new(3, 40), &phrases, |cells, lock, is_mended| {
        count(lock, &cells[0]);
        if !is_mended && thread::global_index() == 49 {
            cells[1].set(cells[0].get());
        }
    });
    assert_eq!(cells[0], 120);
}

#[test]
fn a_lock_in_shared_memory_guards_within_its_block() {
    let grid = Grid::new(2, 40).shared_bytes(4);
    let cells = assert_found(grid, &["of block (1, 0, 0) reads"], |cells, _, is_mended| {
        let locks = [&shared!([AtomicU32; 2])[1], &block::dynamic_shared()[0]];
        if thread::rank() == 0 {
            locks.iter().for_each(|lock| lock.store(0, Relaxed));
        }
        block::sync();
        let first = if is_mended { 2 * block::index().x } else { 0 };
        count(locks[0], &cells[first]);
        block::sync();
        count(locks[1], &cells[first + 1]);
    });
    assert_eq!(cells[..4], [40; 4]);
}

#[test]
fn the_flags_can_be_slots() -> Result<()> {
    #[kernel(block = 1)]
    fn relay(flags: &[Slot<f32>], cells: &[Slot<u32>]) {
        let own = block::index().x;
        while own > 0 && flags[own - 1].as_atomic().load(Acquire) == 0.0 {}
        cells[0].set(cells[0].get() + 1);
        flags[own].as_atomic().store(1.0, Release);
    }

    let device = Device::checker();
    let (mut flags, mut cells) = (device.zeroed(300)?, device.zeroed(1)?);
    relay::launch(&device, Grid::cover(300), &mut flags, &mut cells)?;
    assert_eq!(cells.to_vec()?, [300]);
    Ok(())
}

#[test]
fn a_lock_can_be_in_a_constant_in_a_huge_buffer_or_behind_a_pointer() -> Result<()> {
    #[derive(Globals)]
    struct Locks {
        all: Resident<AtomicU32>,
    }

    #[constant]
    static LOCKS: Locks = Locks { all: Resident::EMPTY };

    #[kernel]
    fn in_constant(cells: &[Slot<u32>]) {
        count(&LOCKS.all[0], &cells[0]);
    }

    #[kernel]
    fn in_buffer(locks: &[AtomicU32], cells: &[Slot<u32>]) {
        count(&locks[locks.len() - 1], &cells[0]);
    }

    #[kernel]
    unsafe fn behind_pointer(lock: *mut u32, cells: &[Slot<u32>]) {
        // SAFETY: the launch passes a live buffer.
        count(unsafe { AtomicU32::from_ptr(lock) }, &cells[0]);
    }

    let (device, grid) = (Device::checker(), Grid::new(2, 5));
    let (mut locks, mut cells) = (device.zeroed(1 << 20)?, device.zeroed(1)?);
    LOCKS.bind(&device, field!(Locks, all), &mut device.zeroed(1)?)?;
    in_constant::launch(&device, grid, &mut cells)?;
    in_buffer::launch(&device, grid, &mut locks, &mut cells)?;
    // SAFETY: nothing else uses the locks.
    unsafe { behind_pointer::launch(&device, grid, locks.as_ptr(), &mut cells)? };
    assert_eq!(cells.to_vec()?, [30]);
    Ok(())
}
