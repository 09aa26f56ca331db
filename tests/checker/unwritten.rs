//! Reads of shared memory that nothing wrote.

use kernite::prelude::*;

use crate::{assert_found, run};

#[test]
fn a_halo_is_left_out() {
    let phrases = [
        "reads cell 64 of 65 in shared memory, which nothing has written",
        "thread (63, 0, 0) of block (0, 0, 0) reads it at +7",
    ];
    assert_found(Grid::new(1, 64), &phrases, |cells, _, is_mended| {
        let (row, i) = (shared!([Slot<u32>; 65]), thread::rank());
        row[i].set(1);
        if is_mended && i == 0 {
            row[64].set(1);
        }
        block::sync();
        cells[i].set(row[i + 1].get());
    });
}

#[test]
fn only_the_first_block_clears_its_sums() {
    let phrases = ["nothing has written", "block (1, 0, 0) reads it at +5"];
    assert_found(Grid::new(2, 8).shared_bytes(32), &phrases, |_, _, is_mended| {
        let sum: &Slot<u32> = &block::dynamic_shared()[thread::rank()];
        if is_mended || block::index().x == 0 {
            sum.set(0);
        }
        sum.set(sum.get() + 1);
    });
}

#[test]
fn a_loop_waits_for_a_value_that_nothing_wrote() {
    assert_found(Grid::new(1, 1), &["nothing has written"], |cells, _, is_mended| {
        let step = shared!(Slot<u32>);
        if is_mended {
            step.set(1);
        }
        while cells[0].get() < 10 {
            cells[0].set(cells[0].get() + step.get());
        }
    });
}

#[test]
fn a_write_through_an_atomic_counts_and_so_does_one_of_any_value() {
    let body = |cells: &[Slot<u32>], _: &AtomicU32, _| {
        let slots: &[Slot<u32>] = block::dynamic_shared();
        block::dynamic_shared::<AtomicU32>()[0].store(7, Ordering::Relaxed);
        cells[0].set(slots[0].get());
        for byte in 0..=u8::MAX {
            slots[1].set(u32::from_ne_bytes([byte; 4]));
            assert_eq!(slots[1].get() as u8, byte);
        }
    };
    assert_eq!(run(&Device::checker(), Grid::new(1, 1).shared_bytes(8), body, true).unwrap()[0], 7);
}
