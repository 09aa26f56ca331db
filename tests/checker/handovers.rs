//! Races in kernels that have both a release and an acquire, but not where they are needed.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicI16, AtomicPtr};

use kernite::prelude::*;
use kernite::{ErrorKind, Result};
use kernite_tests::assert_error;

use crate::orderings::count;
use crate::{assert_found, sync_if};

/// A cell as an atomic of up to its size.
fn atomic<A>(cell: &[Slot<u32>]) -> &A {
    assert!(size_of::<A>() <= size_of_val(cell) && cell.as_ptr().cast::<A>().is_aligned());
    // SAFETY: the tests name only atomics, for which zeros and what they write are valid.
    unsafe { &*cell.as_ptr().cast() }
}

#[test]
fn a_counter_hides_no_missing_barrier() {
    assert_found(Grid::new(1, 64), &["shared memory"], |cells, counter, is_mended| {
        let (tile, i) = (shared!([Slot<u32>; 64]), thread::rank());
        tile[i].set(0);
        block::sync();
        tile[i].set(i as u32);
        sync_if(is_mended);
        cells[i].set(tile[63 - i].get());
        counter.fetch_add(1, SeqCst);
    });
}

#[test]
fn two_locks_do_not_guard_one_cell() {
    let cells = assert_found(Grid::new(3, 40), &["cell 0 of 256"], |cells, lock, is_mended| {
        let is_other = !is_mended && thread::global_index() == 77;
        count(if is_other { atomic(&cells[1..]) } else { lock }, &cells[0]);
    });
    assert_eq!(cells[0], 120);
}

#[test]
fn a_read_before_the_acquire_is_not_handed_its_value() {
    let phrases = ["writes it at +2", "reads it at +5"];
    assert_found(Grid::new(2, 1), &phrases, |cells, flag, is_mended| {
        if block::index().x == 0 {
            cells[0].set(7);
            return flag.store(1, Release);
        }
        let early = if is_mended { 0 } else { cells[0].get() };
        while flag.load(Acquire) == 0 {}
        cells[1].set(cells[0].get() + early);
    });
}

#[test]
fn one_relaxed_link_breaks_a_chain() {
    let phrases = ["block (6, 0, 0) writes", "block (7, 0, 0) reads"];
    let cells = assert_found(Grid::new(9, 1), &phrases, |cells, turn, is_mended| {
        let own = block::index().x as u32;
        while turn.load(Acquire) != own {}
        cells[0].set(cells[0].get() + 1);
        turn.store(own + 1, if is_mended || own != 6 { Release } else { Relaxed });
    });
    assert_eq!(cells[0], 9);
}

#[test]
fn each_of_many_readers_must_release() {
    let phrases = ["thread (17, 0, 0) of block (2, 0, 0) reads it at +1", "writes it at +5"];
    assert_found(Grid::new(5, 40), &phrases, |cells, finished, is_mended| {
        let value = cells[0].get();
        let order = if is_mended || thread::global_index() != 97 { Release } else { Relaxed };
        if finished.fetch_add(1, order) == 199 {
            finished.load(Acquire);
            cells[0].set(value + 1);
        }
    });
}

#[test]
fn a_huge_buffer_of_atomics_and_a_raw_pointer_hide_nothing() -> Result<()> {
    #[kernel]
    unsafe fn add_two(
        locks: &[AtomicU32],
        raw: *mut u32,
        cells: &[Slot<u32>],
        strides: [usize; 2],
    ) {
        let i = thread::global_index();
        count(&locks[i * strides[0]], &cells[0]);
        // SAFETY: the launch passes a live buffer with an element for each thread.
        count(unsafe { AtomicU32::from_ptr(raw.add(i * strides[1])) }, &cells[1]);
    }

    let device = Device::checker();
    let (mut locks, raw) = (device.zeroed(1 << 20)?, device.zeroed(2)?);
    let mut run = |strides| {
        let (grid, mut cells) = (Grid::new(2, 1), device.zeroed(2)?);
        // SAFETY: nothing else uses the locks.
        unsafe { add_two::launch(&device, grid, &mut locks, raw.as_ptr(), &mut cells, strides)? };
        cells.to_vec()
    };
    assert_eq!(run([0, 0])?, [2, 2]);
    assert_error(run([0, 1]), ErrorKind::Hazard, &["cell 1 of 2"]);
    assert_error(run([1000, 1]), ErrorKind::Hazard, &["cell 0 of 2"]);
    Ok(())
}

#[test]
fn a_slot_races_with_itself_as_an_atomic() {
    let phrases =
        ["thread (0, 0, 0) of block (0, 0, 0) atomically writes it at +6", "reads it at +8"];
    let cells = assert_found(Grid::new(1, 64), &phrases, |cells, _, is_mended| {
        let sum = shared!(Slot<f64>);
        if thread::rank() == 0 {
            sum.set(0.0);
        }
        block::sync();
        sum.as_atomic().fetch_add(1.0, Relaxed);
        sync_if(is_mended);
        cells[thread::rank()].set(if thread::rank() == 1 { sum.get() as u32 } else { 0 });
    });
    assert_eq!(cells[1], 64);
}

#[test]
fn an_atomic_that_only_reads_races_with_a_plain_write() {
    let phrases = ["atomically reads it at +2", "writes it at +6"];
    assert_found(Grid::new(1, 64), &phrases, |cells, _, is_mended| {
        if thread::rank() < 63 {
            cells[1 + thread::rank()].set(atomic::<AtomicI16>(cells).load(SeqCst) as u32);
        }
        sync_if(is_mended);
        if thread::rank() == 63 {
            cells[0].set(1);
        }
    });
}

#[test]
fn atomics_of_every_width_hand_over() {
    let cells = assert_found(Grid::new(6, 1), &["block (5, 0, 0) reads"], |cells, _, is_mended| {
        let (flags, own) = (&cells[8..], block::index().x);
        let (byte, short) = (atomic::<AtomicBool>(flags), atomic::<AtomicI16>(&flags[1..]));
        let (pointer, single) =
            (atomic::<AtomicPtr<u8>>(&flags[2..]), atomic::<AtomicF32>(&flags[4..]));
        let double = atomic::<AtomicF64>(&flags[6..]);
        match own {
            1 => assert!(byte.fetch_not(Acquire)),
            2 => assert_eq!(short.compare_exchange(0, 1, Relaxed, Acquire), Err(-3)),
            3 => assert!(!pointer.load(SeqCst).is_null()),
            4 => assert_eq!(single.fetch_max(0.0, Acquire), 0.5),
            5 => assert_eq!(double.fetch_add(1.0, if is_mended { AcqRel } else { Release }), 2.0),
            _ => {}
        }
        cells[0].set(cells[0].get() + 1);
        match own {
            0 => byte.store(true, Release),
            1 => _ = short.fetch_min(-3, Release),
            2 => _ = pointer.swap(std::ptr::dangling_mut(), SeqCst),
            3 => _ = single.fetch_add(0.5, Release),
            _ => double.store(2.0, Release),
        }
    });
    assert_eq!(cells[0], 6);
}

#[test]
fn a_sum_of_floats_releases_through_its_own_atomic_only() {
    assert_found(Grid::new(2, 1), &["cell 0 of 256"], |cells, flag, is_mended| {
        let sum = atomic::<AtomicF32>(&cells[1..]);
        if block::index().x == 0 {
            cells[0].set(7);
            sum.fetch_add(1.0, SeqCst);
            flag.store(1, Relaxed);
        } else if flag.load(Acquire) == 1 && (!is_mended || sum.load(Acquire) == 1.0) {
            cells[0].set(8);
        }
    });
}

#[test]
fn a_local_atomic_hands_nothing_to_the_next_thread() {
    #[inline(never)]
    fn bump(local: &[AtomicU32]) -> u32 {
        local[thread::rank() / 2].fetch_add(1, SeqCst)
    }

    assert_found(Grid::new(1, 2), &["cell 0 of 256"], |cells, _, is_mended| {
        let local = [const { AtomicU32::new(0) }; 512];
        bump(&local);
        cells[if is_mended { thread::rank() } else { 0 }].set(1);
        bump(&local);
    });
}

#[test]
fn a_scoped_atomic_is_for_one_block() {
    let phrases = ["block (1, 0, 0) atomically writes it at +2", "`block::scoped`"];
    let cells = assert_found(Grid::new(2, 40), &phrases, |cells, _, is_mended| {
        let own = if is_mended { block::index().x } else { 0 };
        block::scoped(atomic::<AtomicU32>(&cells[own..])).fetch_add(1, AcqRel);
    });
    assert_eq!(cells[..2], [40; 2]);
}

#[test]
fn a_scope_goes_with_its_atomic_into_a_function() {
    #[inline(never)]
    fn bump(counter: &AtomicU32, cell: &Slot<u32>) {
        cell.set(counter.fetch_add(1, Relaxed));
    }

    assert_found(Grid::new(2, 1), &["`block::scoped`"], |cells, counter, is_mended| {
        let own = &cells[block::index().x];
        if is_mended { bump(counter, own) } else { bump(block::scoped(counter), own) }
    });
}

#[test]
fn a_scoped_atomic_must_follow_each_earlier_block() {
    let phrases = ["block (1, 0, 0) atomically writes it", "`block::scoped`"];
    assert_found(Grid::new(3, 2), &phrases, |cells, flag, is_mended| {
        let count = atomic::<AtomicU32>(cells);
        if thread::rank() == 0 {
            count.fetch_add(1, AcqRel);
            if block::index().x == 0 || is_mended {
                flag.store(1, Release);
            }
        } else if block::index().x == 2 && flag.load(Acquire) == 1 {
            block::scoped(count).load(Relaxed);
        }
    });
}
