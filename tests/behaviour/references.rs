//! A reference can be to any kind of memory, even where that is only known at run time.

use std::sync::atomic::Ordering::Relaxed;

use kernite::prelude::*;
use kernite_tests::on_every_device;

/// It recurses, so that it is called with the pointers that it was given.
fn digits(values: &[u32]) -> u32 {
    values.split_last().map_or(0, |(last, rest)| digits(rest).rotate_left(4) | last)
}

#[test]
fn to_a_buffer_a_parameter_a_local_a_static_or_a_constant() {
    static FIXED: [u32; 2] = [7, 8];
    #[constant]
    static WRITTEN: [u32; 2] = [0; 2];

    #[kernel]
    fn read_any(buffer: &[u32], parameter: [u32; 2], out: Disjoint<u32>) {
        for (i, out) in out {
            let local = parameter.map(|digit| digit + 2);
            *out = digits([buffer, &parameter, &local, &FIXED, &*WRITTEN][i]);
        }
    }

    on_every_device(|device| {
        let mut out = device.zeroed(5)?;
        WRITTEN.set(device, &[9, 0xa])?;
        read_any::launch(device, Grid::cover(5), &device.upload(&[1, 2])?, [3, 4], &mut out)?;
        assert_eq!(out.to_vec()?, [0x12, 0x34, 0x56, 0x78, 0x9a]);
        Ok(())
    });
}

#[test]
fn to_an_atomic_in_a_buffer_in_shared_memory_or_in_a_local() {
    #[kernel(block = 3)]
    fn add_to_any(buffer: &[AtomicU32], out: Disjoint<[u32; 3]>) {
        let (staged, local) = (shared!(AtomicU32), AtomicU32::new(30));
        staged.store(20, Relaxed);
        block::sync();
        for (i, out) in out {
            let chosen = [&buffer[0], staged, &local][i];
            let old = chosen.fetch_add(5, Relaxed);
            let swapped = chosen.compare_exchange(old + 5, old + 7, Relaxed, Relaxed);
            *out = [old, swapped.unwrap_or(0), chosen.load(Relaxed)];
        }
    }

    on_every_device(|device| {
        let mut out = device.zeroed(3)?;
        add_to_any::launch(device, Grid::cover(3), &mut device.upload(&[10])?, &mut out)?;
        assert_eq!(out.to_vec()?, [[10, 15, 17], [20, 25, 27], [30, 35, 37]]);
        Ok(())
    });
}

#[test]
fn to_a_large_cell_in_a_buffer_or_in_shared_memory() {
    type Row = [u16; 301];

    #[kernel(block = 2)]
    fn swap_rows(rows: &[Slot<Row>]) {
        let (me, staged) = (thread::index().x, shared!(Slot<Row>));
        let places = [staged, &rows[2]];
        places[me].set(rows[me].get());
        block::sync();
        rows[me].set(places[1 - me].get());
    }

    on_every_device(|device| {
        let [a, b, c]: [Row; 3] = [1, 2, 3].map(|n| std::array::from_fn(|i| i as u16 * n));
        let mut rows = device.upload(&[a, b, c])?;
        swap_rows::launch(device, Grid::cover(2), &mut rows)?;
        assert_eq!(rows.to_vec()?, [b, a, b]);
        Ok(())
    });
}
