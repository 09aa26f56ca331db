//! Static and dynamic shared memory.

use std::sync::atomic::AtomicU8;

use kernite::prelude::*;
use kernite_tests::on_every_device;

#[test]
fn each_block_sums_its_own_part() {
    #[kernel(block = 128)]
    fn block_sums(values: &[u64], sums: &[Slot<u64>]) {
        let (partial, me) = (shared!([Slot<u64>; 128]), thread::index().x);
        partial[me].set(values.get(thread::global_index()).copied().unwrap_or(0));
        for half in [64, 32, 16, 8, 4, 2, 1] {
            block::sync();
            if me < half {
                partial[me].set(partial[me].get() + partial[me + half].get());
            }
        }
        if me == 0 {
            sums[block::index().x].set(partial[0].get());
        }
    }

    on_every_device(|device| {
        let values = Vec::from_iter((0..1000).map(|i| i * i));
        let mut sums = device.zeroed(8)?;
        block_sums::launch(device, Grid::cover(1000), &device.upload(&values)?, &mut sums)?;
        assert_eq!(
            sums.to_vec()?,
            Vec::from_iter(values.chunks(128).map(|c| c.iter().sum::<u64>()))
        );
        Ok(())
    });
}

#[test]
fn each_place_and_type_is_one_allocation() {
    macro_rules! two_arrays {
        () => {
            [shared!([Slot<u32>; 4]), shared!([Slot<u32>; 4])]
        };
    }
    fn cell<T: kernite::Pod>() -> &'static Slot<T> {
        shared!(Slot<T>)
    }

    #[kernel]
    fn write_then_read(at: usize, out: &[Slot<[u32; 9]>]) {
        let (first, second) = (shared!([Slot<u32>; 4]), shared!([Slot<u32>; 4]));
        let ([a, b], [c, d]) = (two_arrays!(), two_arrays!());
        let arrays = [first, second, a, b, c, d];
        (1..).zip(arrays).for_each(|(mark, array)| array[at].set(mark));
        cell::<u32>().set(7);
        cell::<i32>().set(8);
        let mut from_last_round = 0;
        for round in 0..at {
            let kept = shared!(Slot<u32>);
            from_last_round = if round == 0 { 0 } else { kept.get() };
            kept.set(9);
        }
        let [p, q, r, s, t, u] = arrays.map(|array| array[at].get());
        let (unsigned, signed) = (cell::<u32>().get(), cell::<i32>().get() as u32);
        out[0].set([p, q, r, s, t, u, unsigned, signed, from_last_round]);
    }

    on_every_device(|device| {
        let mut out = device.zeroed(1)?;
        write_then_read::launch(device, Grid::new(1, 1), 2, &mut out)?;
        assert_eq!(out.to_vec()?, [[1, 2, 3, 4, 5, 6, 7, 8, 9]]);
        Ok(())
    });
}

#[test]
fn cells_of_any_size_are_aligned() {
    #[kernel(block = 3)]
    fn rotate(values: Disjoint<(u8, u128, [u16; 3])>) {
        let bytes = shared!([Slot<u8>; 3]);
        let wide = shared!([Slot<u128>; 3]);
        let odd = shared!([Slot<[u16; 3]>; 3]);
        assert!(wide.as_ptr().is_aligned());
        for (i, value) in values {
            bytes[i].set(value.0);
            wide[i].set(value.1);
            odd[i].set(value.2);
            block::sync();
            let next = (i + 1) % 3;
            *value = (bytes[next].get(), wide[next].get(), odd[next].get());
        }
    }

    on_every_device(|device| {
        let [a, b, c] = [1, 2, 3].map(|n| (n, u128::MAX / u128::from(n), [n.into(), 7, 300]));
        let mut values = device.upload(&[a, b, c])?;
        rotate::launch(device, Grid::cover(3), &mut values)?;
        assert_eq!(values.to_vec()?, [b, c, a]);
        Ok(())
    });
}

#[kernel]
fn reverse(values: &[Slot<u64>], facts: &[Slot<[usize; 2]>]) {
    let (fixed, staged) = (shared!([Slot<u8>; 5]), block::dynamic_shared::<Slot<u64>>());
    let mine = || (thread::index().x..values.len()).step_by(block::dim().x);
    if let Some(cell) = fixed.get(thread::index().x) {
        cell.set(42);
    }
    mine().for_each(|i| staged[i].set(values[i].get()));
    block::sync();
    mine().for_each(|i| values[i].set(staged[values.len() - 1 - i].get()));
    if thread::index().x == 0 {
        facts[0].set([staged.len(), fixed.iter().map(|cell| usize::from(cell.get())).sum()]);
    }
}

fn check_reverse(device: &Device, len: usize, bytes: usize) -> kernite::Result<()> {
    let mut values = device.upload(&Vec::from_iter(0..len as u64))?;
    let mut facts = device.zeroed(1)?;
    reverse::launch(device, Grid::new(1, 64).shared_bytes(bytes), &mut values, &mut facts)?;
    assert_eq!(values.to_vec()?, Vec::from_iter((0..len as u64).rev()));
    assert_eq!(facts.to_vec()?, [[len, 5 * 42]]);
    Ok(())
}

#[test]
fn dynamic_memory_has_the_launchs_size_and_is_apart_from_static() {
    on_every_device(|device| {
        check_reverse(device, 100, 807)?;
        check_reverse(device, 0, 0)
    });
}

#[test]
fn dynamic_memory_can_be_nearly_all_that_the_device_has() {
    on_every_device(|device| {
        let bytes = device.info().max_shared_bytes() - 64;
        check_reverse(device, bytes / 8, bytes)
    });
}

#[test]
fn allocations_of_any_alignment_can_fill_the_limit() {
    #[kernel(block = 1)]
    fn brimful(last: usize, out: &[Slot<u64>]) {
        let (a, b) = (shared!(Slot<u32>), shared!([Slot<u64>; 3070]));
        a.set(last as u32);
        b[last].set(2);
        let (c, d) = (shared!(Slot<u32>), shared!([Slot<u64>; 3072]));
        c.set(last as u32 + 1);
        d[last].set(4);
        block::sync();
        out[0].set(u64::from(a.get() * c.get()) + b[last].get() * d[last].get());
    }

    on_every_device(|device| {
        let mut out = device.zeroed(1)?;
        brimful::launch(device, Grid::new(1, 1), 3069, &mut out)?;
        assert_eq!(out.to_vec()?, [3069 * 3070 + 8]);
        Ok(())
    });
}

#[test]
fn the_last_byte_of_an_allocation_can_be_atomic() {
    #[kernel(block = 40)]
    fn count_in_bytes(out: &[Slot<u8>]) {
        let counters = [&shared!([AtomicU8; 3])[2], &block::dynamic_shared::<AtomicU8>()[4]];
        for (counter, out) in counters.into_iter().zip(out) {
            counter.store(0, Ordering::Relaxed);
            block::sync();
            if counter.fetch_add(1, Ordering::Relaxed) == 39 {
                out.set(1);
            }
        }
    }

    on_every_device(|device| {
        let mut out = device.zeroed(2)?;
        count_in_bytes::launch(device, Grid::new(1, 40).shared_bytes(5), &mut out)?;
        assert_eq!(out.to_vec()?, [1, 1]);
        Ok(())
    });
}

#[test]
#[should_panic = "only inside a launch"]
fn shared_memory_panics_outside_a_launch() {
    shared!(Slot<u32>).get();
}
