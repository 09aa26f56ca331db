//! A spin that can never end is reported, and one that only takes long is not.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};

use kernite::prelude::*;
use kernite::{ErrorKind, Result};
use kernite_tests::assert_error;

use crate::{assert_found, run};

#[test]
fn a_block_cannot_wait_for_a_later_one() {
    let phrases = ["waits for ever", "of block (0, 0, 0) atomically reads it at +3"];
    assert_found(Grid::new(2, 40), &phrases, |_, arrived, is_mended| {
        if thread::rank() == 7 {
            arrived.fetch_add(1, Relaxed);
            while arrived.load(Relaxed) < 2 - u32::from(is_mended) {
                grid::fence();
            }
        }
        block::sync();
    });
}

#[test]
fn a_lock_must_be_released() {
    let cells = assert_found(Grid::new(1, 3), &["waits for ever"], |cells, lock, is_mended| {
        while lock.swap(1, AcqRel) == 1 {
            (0..2).for_each(|_| _ = lock.load(Relaxed));
        }
        cells[0].set(cells[0].get() + 1);
        lock.store((!is_mended).into(), Release);
    });
    assert_eq!(cells[0], 3);
}

#[test]
fn threads_may_spin_while_another_gets_on_in_any_way() -> Result<()> {
    #[kernel]
    fn work(way: u32, flags: &[AtomicU32], cells: &[Slot<u32>]) {
        let (done, count) = (&flags[0], &flags[1]);
        if thread::rank() != 32 {
            while thread::rank() == 0 && done.load(Acquire) == 0 {}
            return;
        }
        let (start, poll) = (thread::clock(), || assert_eq!(done.load(Relaxed), 0));
        match way {
            0 => (0..10_000).for_each(|_| poll()),
            1 => while (count.fetch_add(1, SeqCst) < 1000, [(); 9].map(|()| poll())).0 {},
            2 => {
                while cells[0].get() < 10_000 {
                    cells[0].set(cells[0].get() + 1);
                    poll();
                }
            }
            _ => {
                while thread::clock() - start < 50_000_000 {
                    poll();
                }
            }
        }
        done.store(way + 1, Release);
    }

    let device = Device::checker();
    for way in 0..4 {
        let (mut flags, mut cells) = (device.zeroed(2)?, device.zeroed(1)?);
        work::launch(&device, Grid::new(1, 33), way, &mut flags, &mut cells)?;
        assert_eq!(flags.to_vec()?[0], way + 1);
    }
    Ok(())
}

#[test]
fn a_race_comes_before_the_wait_that_it_causes() {
    let body = |cells: &[Slot<u32>], flag: &AtomicU32, _| {
        cells[0].set(thread::rank() as u32);
        while flag.load(Acquire) == 0 {}
    };
    let outcome = run(&Device::checker(), Grid::new(1, 2), body, false);
    assert_error(outcome, ErrorKind::Hazard, &["data race"]);
}
