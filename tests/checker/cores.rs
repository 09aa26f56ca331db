//! The checker spreads blocks over the cores, and still gives what one core would.

use kernite::prelude::*;
use kernite::{ErrorKind, Result};
use kernite_tests::{assert_error, output_of};

use crate::assert_found;

const BLOCKS: usize = 200;

/// Each block adds to its own bytes, which must be 0. Some then use one that block 3 owns.
#[kernel(block = 7)]
fn trespass(bytes: &[Slot<u8>], from_block: usize, writes: bool) {
    let own = &bytes[thread::global_index()];
    assert_eq!(own.get(), 0);
    own.set(1);
    if block::index().x >= from_block && thread::rank() == 5 {
        if writes { bytes[27].set(2) } else { own.set(bytes[27].get()) }
    }
}

fn run(from_block: usize, writes: bool) -> Result<Vec<u8>> {
    let device = Device::checker();
    let mut bytes = device.zeroed(7 * BLOCKS)?;
    trespass::launch(&device, Grid::new(BLOCKS, 7), &mut bytes, from_block, writes)?;
    bytes.to_vec()
}

#[test]
fn the_first_race_in_the_order_of_blocks_is_the_one_reported() {
    output_of(&[("RAYON_NUM_THREADS", "8")], || {
        for (from_block, writes) in (4..BLOCKS).step_by(13).zip([true, false].into_iter().cycle()) {
            let later = format!("thread (5, 0, 0) of block ({from_block}, 0, 0)");
            let phrases = ["cell 27 of", "thread (6, 0, 0) of block (3, 0, 0) writes", &later];
            assert_error(run(from_block, writes), ErrorKind::Hazard, &phrases);
        }
        assert_eq!(run(BLOCKS, true).unwrap(), [1; 7 * BLOCKS]);
    });
}

#[test]
fn the_first_fault_in_the_order_of_blocks_is_the_one_reported() {
    output_of(&[("RAYON_NUM_THREADS", "8")], || {
        let body = |_: &[Slot<u32>], _: &AtomicU32, _| {
            (0..100).for_each(|_| block::sync());
            assert!(block::index().x < 5);
        };
        let error = crate::run(&Device::checker(), Grid::new(BLOCKS, 32), body, true).unwrap_err();
        assert_eq!(error.fault().unwrap().block().x, 5);
    });
}

#[test]
fn blocks_may_read_the_same_cells() {
    let phrases = ["block (0, 0, 0) reads it at +2", "block (199, 0, 0) writes it at +3"];
    assert_found(Grid::new(BLOCKS, 1), &phrases, |cells, _, is_mended| {
        let own = block::index().x + 1;
        let sum = cells[0].get() + 1;
        cells[if is_mended { own } else { own % BLOCKS }].set(sum);
    });
}

#[test]
fn tickets_go_out_in_the_order_of_threads() -> Result<()> {
    let body = |cells: &[Slot<u32>], next: &AtomicU32, _| {
        (0..100).for_each(|_| block::sync());
        cells[thread::global_index()].set(next.fetch_add(1, Ordering::Relaxed));
    };
    let tickets = crate::run(&Device::checker(), Grid::new(64, 4), body, true)?;
    assert_eq!(tickets, Vec::from_iter(0..256));
    Ok(())
}

#[test]
fn what_a_raw_pointer_leads_to_is_written_once() {
    #[kernel(block = 1)]
    unsafe fn visit(visits: *mut u32, cells: &[Slot<u32>], races: bool) {
        let own = block::index().x;
        // SAFETY: the launch passes a live buffer with an element for each block.
        let visits = unsafe { &mut *visits.add(own) };
        *visits += 1;
        assert_eq!(*visits, 1);
        cells[if races { own.min(BLOCKS - 2) } else { own }].set(1);
    }

    output_of(&[("RAYON_NUM_THREADS", "3")], || {
        let device = Device::checker();
        assert_eq!(device.info().multiprocessors(), 3);
        let run = |races| {
            let (visits, mut cells) = (device.zeroed(BLOCKS)?, device.zeroed(BLOCKS)?);
            // SAFETY: nothing else uses the visits.
            unsafe {
                visit::launch(&device, Grid::cover(BLOCKS), visits.as_ptr(), &mut cells, races)?
            };
            visits.to_vec()
        };
        assert_eq!(run(false).unwrap(), [1; BLOCKS]);
        assert_error(run(true), ErrorKind::Hazard, &["data race on cell 198"]);
    });
}
