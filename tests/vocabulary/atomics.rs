//! Floats, scopes and fences. The behaviour tests cover `core`'s atomics and their orderings.

use kernite::prelude::*;
use kernite_tests::on_every_device;

use crate::assert_ptx_has;

macro_rules! extremes_test {
    ($name:ident, $atomic:ty, $float:ty, $instructions:expr) => {
        #[test]
        fn $name() {
            #[kernel(block = 64)]
            fn extremes(values: &[$float], results: &[$atomic]) {
                let (value, own) = (values[thread::global_index()], shared!($atomic));
                if thread::rank() == 0 {
                    own.store(<$float>::NEG_INFINITY, Ordering::Relaxed);
                }
                block::sync();
                own.fetch_max(value, Ordering::Relaxed);
                block::sync();
                results[0].fetch_min(value, Ordering::Relaxed);
                results[1].fetch_max(own.load(Ordering::Relaxed), Ordering::Relaxed);
                results[2].fetch_add(value, Ordering::Relaxed);
            }

            on_every_device(|device| {
                // All negative, of both signs, and all positive.
                for least in [-300_i16, -100, 5] {
                    let values =
                        Vec::from_iter((0..192).map(|i| <$float>::from(least + i * 77 % 192)));
                    let mut results =
                        device.upload(&[<$float>::INFINITY, <$float>::NEG_INFINITY, 0.0])?;
                    extremes::launch(
                        device,
                        Grid::cover(192),
                        &device.upload(&values)?,
                        &mut results,
                    )?;
                    assert_eq!(
                        results.to_vec()?,
                        [least.into(), (least + 191).into(), values.iter().sum::<$float>()]
                    );
                }
                Ok(())
            });
            assert_ptx_has(stringify!($name), $instructions);
        }
    };
}

extremes_test!(
    extremes_of_f32,
    AtomicF32,
    f32,
    &["global.add.f32", "global.min.s32", "shared.max.s32"]
);
extremes_test!(
    extremes_of_f64,
    AtomicF64,
    f64,
    &["global.add.f64", "global.min.s64", "shared.max.s64"]
);

#[test]
fn a_block_scope_counts_within_each_block() {
    #[kernel(block = 96)]
    fn count_in_block(counts: &[AtomicU32], sums: &[AtomicF32]) {
        block::scoped(&counts[block::index().x]).fetch_add(2, Ordering::AcqRel);
        block::fence();
        block::scoped(&sums[block::index().x]).fetch_add(0.5, Ordering::Relaxed);
    }

    on_every_device(|device| {
        let (mut counts, mut sums) = (device.zeroed(3)?, device.zeroed(3)?);
        count_in_block::launch(device, Grid::new(3, 96), &mut counts, &mut sums)?;
        assert_eq!((counts.to_vec()?, sums.to_vec()?), (vec![192; 3], vec![48.0; 3]));
        Ok(())
    });
    assert_ptx_has("count_in_block", &["fence.sc.cta", "fence.acq_rel.cta"]);
}

#[test]
fn the_last_block_sees_what_the_others_fenced() {
    #[kernel(block = 32)]
    fn last_block_sums(partial: &[Slot<usize>], finished: &[AtomicU32], total: &[Slot<usize>]) {
        if thread::rank() == 0 {
            partial[block::index().x].set(block::index().x + 1);
            grid::fence();
            if finished[0].fetch_add(1, Ordering::Relaxed) as usize + 1 == grid::dim().x {
                grid::fence();
                total[0].set(partial.iter().map(|cell| cell.get()).sum());
            }
        }
    }

    on_every_device(|device| {
        let (mut partial, mut finished, mut total) =
            (device.zeroed(40)?, device.zeroed(1)?, device.zeroed(1)?);
        last_block_sums::launch(
            device,
            Grid::new(40, 32),
            &mut partial,
            &mut finished,
            &mut total,
        )?;
        assert_eq!(total.to_vec()?, [40 * 41 / 2]);
        Ok(())
    });
    assert_ptx_has("last_block_sums", &["fence.sc.gpu"]);
}

#[test]
fn a_slot_of_a_float_is_an_atomic_too() {
    #[kernel]
    fn count(singles: &[Slot<f32>], doubles: &[Slot<f64>]) {
        let thread = thread::global_index();
        singles[thread % 2].as_atomic().fetch_add(0.5, Ordering::Relaxed);
        doubles[0].as_atomic().fetch_add(thread as f64, Ordering::Relaxed);
    }

    on_every_device(|device| {
        let (mut singles, mut doubles) = (device.upload(&[1.0, 2.0])?, device.zeroed(1)?);
        count::launch(device, Grid::new(4, 64), &mut singles, &mut doubles)?;
        assert_eq!((singles.to_vec()?, doubles.to_vec()?), (vec![65.0, 66.0], vec![32640.0]));
        Ok(())
    });
}

#[test]
fn a_slot_is_updated_plainly_between_atomic_phases() {
    #[kernel(block = 64)]
    fn tally(totals: &[Slot<i64>], owners: &[Slot<u8>]) {
        let (bins, rank) = (shared!([Slot<u32>; 4]), thread::rank());
        if rank < 4 {
            bins[rank].set(0);
        }
        block::sync();
        bins[rank % 3].as_atomic().fetch_add(1, Ordering::Relaxed);
        owners[rank % 2].as_atomic().fetch_max(rank as u8, Ordering::Relaxed);
        block::sync();
        if rank < 4 {
            bins[rank].update(|count| count * 2);
            let mut bin = &bins[rank];
            bin += 1;
            totals[rank].as_atomic().fetch_sub(bin.get().into(), Ordering::Relaxed);
        }
    }

    on_every_device(|device| {
        let (mut totals, mut owners) = (device.zeroed(4)?, device.zeroed(2)?);
        tally::launch(device, Grid::new(2, 64), &mut totals, &mut owners)?;
        assert_eq!((totals.to_vec()?, owners.to_vec()?), (vec![-90, -86, -86, -2], vec![62, 63]));
        Ok(())
    });
    assert_ptx_has("tally", &[".shared.add.u32"]);
}

#[test]
fn an_append_in_a_loop_keeps_its_check_and_is_no_spin_loop() {
    #[kernel]
    fn append_divisors(len: &[AtomicU32], list: &[Slot<u32>]) {
        let own = thread::global_index() as u32;
        for divisor in (1..own).filter(|&it| own.is_multiple_of(it)) {
            list[len[0].fetch_add(1, Ordering::Relaxed) as usize].set(divisor);
        }
    }
    let divisors = |own: u32| (1..own).filter(move |&it| own.is_multiple_of(it));
    let mut expected = Vec::from_iter((0..40).flat_map(divisors));
    expected.sort_unstable();
    on_every_device(|device| {
        let launch = |list: &mut Buffer<u32>| {
            append_divisors::launch(device, Grid::new(1, 40), &mut device.zeroed(1)?, list)
        };
        let mut list = device.zeroed(expected.len())?;
        launch(&mut list)?;
        let mut found = list.to_vec()?;
        found.sort_unstable();
        assert_eq!(found, expected);
        list.truncate(expected.len() - 1);
        let fault = kernite_tests::fault_of(device, launch(&mut list));
        assert!(fault.message().contains("out of bounds"));
        Ok(())
    });
    if !cfg!(debug_assertions) {
        assert_ptx_has("append_divisors", &["ld.local.u8 word, [cell]"]);
    }
}
