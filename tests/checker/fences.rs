//! Cells that are handed over through an atomic, between two fences.

use std::sync::atomic::Ordering::Relaxed;

use kernite::prelude::*;

use crate::assert_found;

/// Each block writes its cells, and the last to finish sums them all into cell 255.
fn last_block_sums(
    cells: &[Slot<u32>],
    finished: &AtomicU32,
    release: impl Fn(),
    acquire: impl Fn(),
) {
    let is_last = shared!(Slot<u32>);
    cells[thread::global_index()].set(1);
    block::sync();
    if thread::rank() == 0 {
        release();
        is_last.set((finished.fetch_add(1, Relaxed) as usize + 1 == grid::dim().x).into());
        if is_last.get() == 1 {
            acquire();
        }
    }
    block::sync();
    if is_last.get() == 1 && thread::rank() == 39 {
        cells[255].set(cells[..grid::threads()].iter().map(Slot::get).sum());
    }
}

#[test]
fn the_writers_need_a_fence() {
    let cells = assert_found(Grid::new(5, 40), &["`grid::fence()`"], |cells, count, is_mended| {
        last_block_sums(cells, count, || _ = is_mended.then(grid::fence), grid::fence);
    });
    assert_eq!(cells[255], 200);
}

#[test]
fn a_block_fence_does_not_reach_another_block() {
    assert_found(Grid::new(5, 40), &["data race"], |cells, count, is_mended| {
        let release = || if is_mended { grid::fence() } else { block::fence() };
        last_block_sums(cells, count, release, grid::fence);
    });
}

#[test]
fn the_reader_needs_a_fence() {
    let phrases = ["writes it at +2", "reads it at +9"];
    assert_found(Grid::new(2, 1), &phrases, |cells, flag, is_mended| {
        if block::index().x == 0 {
            cells[0].set(7);
            grid::fence();
            return flag.store(1, Relaxed);
        }
        while flag.load(Relaxed) == 0 {}
        let acquire = if is_mended { grid::fence } else { block::fence };
        acquire();
        cells[1].set(cells[0].get());
    });
}

#[test]
fn a_fence_releases_only_what_its_own_thread_has_seen() {
    let phrases = ["thread (0, 0, 0) of block (0, 0, 0) writes"];
    assert_found(Grid::new(2, 2), &phrases, |cells, flag, is_mended| {
        if thread::global_index() == 0 {
            cells[0].set(7);
        }
        crate::sync_if(is_mended);
        if thread::global_index() == 1 {
            grid::fence();
            flag.store(1, Relaxed);
        } else if thread::global_index() == 3 && flag.load(Relaxed) == 1 {
            grid::fence();
            cells[1].set(cells[0].get());
        }
    });
}

#[test]
fn a_thread_may_spin_on_a_later_one_of_its_block() {
    let cells = assert_found(Grid::new(1, 64), &["`block::fence()`"], |cells, flag, is_mended| {
        if thread::rank() == 0 {
            while flag.load(Relaxed) == 0 {
                block::fence();
            }
            block::fence();
            cells[1].set(cells[0].get());
        } else if thread::rank() == 63 {
            cells[0].set(7);
            is_mended.then(block::fence);
            flag.store(1, Relaxed);
        }
    });
    assert_eq!(cells[1], 7);
}
