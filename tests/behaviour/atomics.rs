//! `core`'s atomics and Kernite's float ones, in buffers and in shared memory.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{self, AtomicBool, AtomicI8, AtomicI16, AtomicU8, AtomicU16};

use kernite::prelude::*;
use kernite_tests::{embedded_ptx, on_every_device};

const THREADS: usize = 300;

/// Applies each operation whose order does not matter, for thread `$i`, to its own cell.
macro_rules! apply_all {
    ($cells:expr, $i:expr, $type:ty) => {{
        let value = ($i as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(17) as $type;
        let bit = 1 << ($i % 3);
        $cells[0].fetch_add(value, Relaxed);
        $cells[1].fetch_sub(value, Acquire);
        $cells[2].fetch_xor(value, Release);
        $cells[3].fetch_or(bit, AcqRel);
        $cells[4].fetch_and(!bit, SeqCst);
        $cells[5].fetch_min(value, Relaxed);
        $cells[6].fetch_max(value, Relaxed);
        let _ = $cells[7].fetch_update(AcqRel, Acquire, |old| Some(old.wrapping_mul(value | 1)));
    }};
}

macro_rules! integer_tests {
    ($($name:ident: $atomic:ty, $type:ty;)*) => {$(
        #[test]
        fn $name() {
            #[kernel]
            fn contend(cells: &[$atomic], in_shared: &[$atomic]) {
                let (staged, i) = (shared!([$atomic; 8]), thread::index().x);
                if i < 8 {
                    staged[i].store(in_shared[i].load(SeqCst), Release);
                }
                block::sync();
                apply_all!(cells, i, $type);
                apply_all!(staged, i, $type);
                block::sync();
                if i < 8 {
                    in_shared[i].store(staged[i].swap(0, AcqRel), SeqCst);
                }
            }

            let start: [$type; 8] = [1, 2, 3, 64, 127, 100, 5, 7];
            let host = start.map(<$atomic>::new);
            (0..THREADS).for_each(|i| apply_all!(host, i, $type));
            let expected = host.map(<$atomic>::into_inner);
            on_every_device(|device| {
                let (mut cells, mut in_shared) = (device.upload(&start)?, device.upload(&start)?);
                contend::launch(device, Grid::new(1, THREADS), &mut cells, &mut in_shared)?;
                assert_eq!(cells.to_vec()?, expected);
                assert_eq!(in_shared.to_vec()?, expected);
                Ok(())
            });
        }
    )*};
}

integer_tests! {
    u8_operations: AtomicU8, u8;
    i8_operations: AtomicI8, i8;
    u16_operations: AtomicU16, u16;
    i16_operations: AtomicI16, i16;
    u32_operations: AtomicU32, u32;
    i32_operations: AtomicI32, i32;
    u64_operations: AtomicU64, u64;
    i64_operations: AtomicI64, i64;
}

#[test]
fn each_thread_draws_its_own_ticket_and_one_wins() {
    #[kernel]
    fn draw(next: &[AtomicU32], taken: &[AtomicBool], out: Disjoint<(u32, bool)>) {
        for (_, out) in out {
            let won = taken[1].compare_exchange(false, true, SeqCst, Relaxed).is_ok();
            *out = (next[0].fetch_add(1, Relaxed), won);
        }
    }

    on_every_device(|device| {
        let mut taken = device.upload(&[false; 3])?;
        let mut out = device.upload(&[(0, false); 1000])?;
        draw::launch(device, Grid::cover(1000), &mut device.zeroed(1)?, &mut taken, &mut out)?;
        let (mut tickets, wins): (Vec<u32>, Vec<bool>) = out.to_vec()?.into_iter().unzip();
        tickets.sort_unstable();
        assert_eq!(tickets, Vec::from_iter(0..1000));
        assert_eq!(wins.into_iter().filter(|&won| won).count(), 1);
        assert_eq!(taken.to_vec()?, [false, true, false]);
        Ok(())
    });
}

#[test]
fn floats_add_up() {
    #[kernel(block = 100)]
    fn sum(single: &[AtomicF32], double: &[AtomicF64]) {
        let (partial, is_first) = (shared!(AtomicF64), thread::index().x == 0);
        if is_first {
            partial.store(0.0, Relaxed);
        }
        block::sync();
        single[0].fetch_add(0.25, Relaxed);
        partial.fetch_add(thread::global_index() as f64, AcqRel);
        block::sync();
        if is_first {
            double[0].fetch_sub(partial.load(Relaxed), SeqCst);
        }
    }

    on_every_device(|device| {
        let (mut single, mut double) = (device.upload(&[1.0])?, device.upload(&[0.5])?);
        sum::launch(device, Grid::cover(1000), &mut single, &mut double)?;
        assert_eq!((single.to_vec()?, double.to_vec()?), (vec![251.0], vec![0.5 - 499_500.0]));
        Ok(())
    });
}

#[test]
fn the_last_block_sees_what_the_others_released() {
    #[kernel(block = 1)]
    fn publish(with_fences: bool, parts: &[Slot<u64>], done: &[AtomicU32], total: &[Slot<u64>]) {
        let me = block::index().x;
        parts[me].set(me as u64 + 1);
        let before = if with_fences {
            atomic::fence(Release);
            let before = done[0].fetch_add(1, Relaxed);
            atomic::fence(Acquire);
            before
        } else {
            done[0].fetch_add(1, AcqRel)
        };
        if before as usize == parts.len() - 1 {
            total[0].set(parts.iter().map(Slot::get).sum());
        }
    }

    on_every_device(|device| {
        for with_fences in [false, true] {
            let (mut parts, mut total) = (device.zeroed(500)?, device.zeroed(1)?);
            let done = &mut device.zeroed(1)?;
            publish::launch(device, Grid::cover(500), with_fences, &mut parts, done, &mut total)?;
            assert_eq!(total.to_vec()?, [500 * 501 / 2]);
        }
        Ok(())
    });
}

#[test]
fn an_ordering_reaches_the_ptx() {
    #[kernel]
    fn add<const ORDERED: bool>(counter: &[AtomicU32]) {
        counter[0].fetch_add(1, if ORDERED { AcqRel } else { Relaxed });
    }

    let orders = |ptx: &&str| ["fence", "membar", "acq_rel"].iter().any(|word| ptx.contains(word));
    assert!(embedded_ptx("::add<true>").iter().all(orders));
    assert!(!embedded_ptx("::add<false>").iter().any(orders));
    on_every_device(|device| {
        let mut counter = device.zeroed(1)?;
        add::<true>::launch(device, Grid::new(2, 50), &mut counter)?;
        add::<false>::launch(device, Grid::new(2, 50), &mut counter)?;
        assert_eq!(counter.to_vec()?, [200]);
        Ok(())
    });
}

#[test]
fn an_atomic_can_be_a_local_variable() {
    #[kernel]
    fn count(values: Disjoint<u32>) {
        for (i, value) in values {
            let counters = [const { AtomicU32::new(10) }; 4];
            counters[*value as usize].fetch_add(5, SeqCst);
            *value = counters[i].load(Acquire);
        }
    }

    on_every_device(|device| {
        let mut values = device.upload(&[0, 3, 2])?;
        count::launch(device, Grid::cover(3), &mut values)?;
        assert_eq!(values.to_vec()?, [15, 10, 15]);
        Ok(())
    });
}

#[test]
fn the_checker_sees_the_atomics_of_a_dependency() -> kernite::Result<()> {
    #[kernel(block = 1)]
    fn take_turns(turn: &[AtomicU32], count: &[Slot<u32>], releases: bool) {
        kernite_test_library::await_turn(&turn[0], block::index().x as u32);
        count[0].set(count[0].get() + 1);
        turn[0].fetch_add(1, if releases { Ordering::Release } else { Ordering::Acquire });
    }

    let device = Device::checker();
    let run = |releases| {
        let (mut turn, mut count) = (device.zeroed(1)?, device.zeroed(1)?);
        take_turns::launch(&device, Grid::cover(5), &mut turn, &mut count, releases)?;
        count.to_vec()
    };
    assert_eq!(run(true)?, [5]);
    kernite_tests::assert_error(run(false), kernite::ErrorKind::Hazard, &["data race"]);
    Ok(())
}
