//! Atomics in a thread's own variables, where a GPU has no atomic instructions.

use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
use core::sync::atomic::{AtomicBool, AtomicI16, AtomicU8};

use kernite::prelude::*;
use kernite_tests::samples::words;
use kernite_tests::{conforms, on_every_device};

macro_rules! each_operation {
    ($($name:ident: $atomic:ty,)*) => {$(
        #[test]
        fn $name() {
            conforms(words().take(20), |word| {
                let cells: [$atomic; 8] = Default::default();
                let cell = |n: u32| &cells[(word >> (3 * n)) as usize % 8];
                cell(0).store(word as _, Release);
                let results = [
                    cell(1).compare_exchange(0, 5, AcqRel, Acquire).unwrap_or_else(|seen| !seen),
                    cell(2).fetch_add(word as _, Relaxed),
                    cell(3).fetch_max(77, SeqCst),
                    cell(4).fetch_nand(0x3c, Relaxed),
                    cell(5).swap(9, Acquire),
                    cell(6).fetch_update(SeqCst, SeqCst, |old| Some(old / 3)).unwrap(),
                    cell(7).load(Acquire),
                ];
                (results, cells.map(<$atomic>::into_inner))
            });
        }
    )*};
}

each_operation! {
    of_8_bits: AtomicU8,
    of_16_bits: AtomicI16,
    of_32_bits: AtomicU32,
    of_64_bits: AtomicI64,
}

#[test]
fn flags_and_floats() {
    conforms(words().take(20), |word| {
        let flags: [AtomicBool; 4] = Default::default();
        let sums = [0.5, 1.5, 2.5].map(AtomicF64::new);
        for n in word.to_le_bytes().map(usize::from) {
            if !flags[n % 4].swap(true, AcqRel) {
                sums[n % 3].fetch_add(n as f64, Relaxed);
            }
        }
        sums.map(|sum| sum.load(Relaxed))
    });
}

#[test]
fn one_call_may_count_in_local_shared_or_global_memory() {
    #[inline(never)]
    fn count(cell: &AtomicU64) {
        cell.fetch_add(1, Relaxed);
        cell.fetch_update(Relaxed, Relaxed, |old| Some(old + 10)).unwrap();
    }

    #[kernel(block = 48)]
    fn count_anywhere(totals: &[AtomicU64]) {
        let (me, own, of_block) = (thread::index().x, AtomicU64::new(0), shared!(AtomicU64));
        if me == 0 {
            of_block.store(0, Relaxed);
        }
        block::sync();
        count([&own, of_block, &totals[0]][me % 3]);
        block::sync();
        totals[1].fetch_add(own.into_inner(), Relaxed);
        totals[2].fetch_max(of_block.load(Relaxed), Relaxed);
    }

    on_every_device(|device| {
        let mut totals = device.zeroed::<u64>(3)?;
        count_anywhere::launch(device, Grid::new(1, 48), &mut totals)?;
        assert_eq!(totals.to_vec()?, [16 * 11; 3]);
        Ok(())
    });
}
