//! A panic ends its thread and comes back as an error, and the device stays usable.

use kernite::prelude::*;
use kernite::{Dim3, ErrorKind};
use kernite_tests::{assert_error, fault_of, on_every_device};

const GATHER_LINE: u32 = line!() + 4;
#[kernel]
fn gather(indices: &[usize], values: &[u32], out: Disjoint<u32>) {
    for (i, out) in out {
        *out = values[indices[i]];
    }
}

fn launch_gather(device: &Device, grid: Grid, indices: &[usize]) -> kernite::Result<Vec<u32>> {
    let (values, mut out) = (device.upload(&[10, 20])?, device.zeroed(indices.len())?);
    gather::launch(device, grid, &device.upload(indices)?, &values, &mut out)?;
    out.to_vec()
}

#[test]
fn a_failed_bounds_check_names_the_kernel_the_line_and_the_thread() {
    on_every_device(|device| {
        let mut indices = [1; 2 * 3 * 4 * 5 * 2 * 3];
        // Block (1, 2, 1) is the twelfth, and thread (3, 1, 2) is its twenty-ninth.
        indices[11 * 30 + 28] = 2;
        let result = launch_gather(device, Grid::new((2, 3, 4), (5, 2, 3)), &indices);
        let place = format!("{}:{GATHER_LINE}:", file!());
        let error = assert_error(result, ErrorKind::Fault, &["faults::gather", &place]);
        let fault = error.fault().unwrap();
        assert!(fault.message().starts_with("index out of bounds"), "{fault}");
        assert_eq!((fault.block(), fault.thread()), ((1, 2, 1).into(), (3, 1, 2).into()));
        Ok(())
    });
}

#[test]
fn a_fault_is_returned_once_and_the_device_goes_on() {
    on_every_device(|device| {
        let kept = device.upload(&[1, 2, 3])?;
        for wild in [2, 1 << 32, 1 << 62, usize::MAX] {
            let result = launch_gather(device, Grid::cover(300), &[wild; 300]);
            assert_error(result, ErrorKind::Fault, &["index out of bounds"]);
            device.wait()?;
            assert_eq!(launch_gather(device, Grid::cover(2), &[1, 0])?, [20, 10]);
        }
        assert_eq!(kept.to_vec()?, [1, 2, 3]);
        Ok(())
    });
}

#[test]
fn the_first_fault_wins_and_names_its_instance() {
    #[kernel]
    fn require<const LEAST: u32>(value: u32) {
        assert!(value >= LEAST);
    }

    on_every_device(|device| {
        let launched = require::<1>::launch(device, Grid::new(1, 1), 1)
            .and_then(|()| require::<2>::launch(device, Grid::new(1, 1), 1))
            .and_then(|()| require::<3>::launch(device, Grid::new(1, 1), 1));
        let fault = fault_of(device, launched);
        assert!(fault.kernel().ends_with("::require<2>"), "{fault}");
        assert_eq!(fault.message(), "assertion failed: value >= LEAST");
        Ok(())
    });
}

#[test]
fn a_fault_between_barriers_does_not_hang_the_block() {
    #[kernel]
    fn rounds(culprit: usize, count: usize) {
        for round in 0..count {
            block::sync();
            assert!(round != 1 || thread::global_index() != culprit, "the culprit");
            block::sync();
        }
    }

    on_every_device(|device| {
        for culprit in [0, 70, 255] {
            let fault = fault_of(device, rounds::launch(device, Grid::new(2, 128), culprit, 3));
            assert_eq!(fault.message(), "the culprit");
            assert_eq!(fault.thread(), Dim3 { x: culprit % 128, y: 0, z: 0 });
        }
        Ok(())
    });
}

#[test]
fn a_failed_check_writes_nothing_out_of_bounds() {
    #[kernel]
    fn spread(stride: usize, out: &[Slot<u32>]) {
        let i = thread::global_index();
        out[i].set(1);
        out[i + stride].set(1);
        out[i + 2 * stride].set(1);
    }

    on_every_device(|device| {
        let mut values = device.zeroed(64)?;
        let launched = spread::launch(device, Grid::new(1, 8), 8, &mut values.view_mut(..20)?);
        let fault = fault_of(device, launched);
        assert_eq!(fault.line(), line!() - 7);
        assert!(fault.thread().x >= 4, "{fault}");
        assert_eq!(values.view(20..)?.to_vec()?, [0; 44]);
        Ok(())
    });
}

#[test]
fn shared_memory_and_constants_are_checked_too() {
    #[constant]
    static TABLE: [u32; 4] = [0; 4];

    const FIRST_LINE: u32 = line!() + 3;
    #[kernel(block = 4)]
    fn look_up([a, b, c]: [usize; 3], out: &[Slot<u32>]) {
        shared!([Slot<u32>; 4])[thread::index().x + a].set(0);
        block::dynamic_shared::<Slot<u32>>()[thread::index().x + b].set(0);
        out[thread::index().x].set(TABLE[thread::index().x + c]);
    }

    on_every_device(|device| {
        let (grid, mut out) = (Grid::cover(4).shared_bytes(16), device.zeroed(4)?);
        look_up::launch(device, grid, [0; 3], &mut out)?;
        for (line, offsets) in (FIRST_LINE..).zip([[1, 0, 0], [0, 1, 0], [0, 0, 1]]) {
            let fault = fault_of(device, look_up::launch(device, grid, offsets, &mut out));
            assert_eq!((fault.line(), fault.thread().x), (line, 3));
        }
        Ok(())
    });
}

#[test]
fn a_panic_is_not_hidden_by_those_that_it_causes_after_a_barrier() {
    #[kernel(block = 64)]
    fn relay(culprit: usize) {
        let (me, cell) = (thread::index().x, shared!(Slot<u32>));
        if me == 0 {
            cell.set(0);
        }
        block::sync();
        assert!(me != culprit, "the cause");
        if me == 5 {
            cell.set(1);
        }
        block::sync();
        assert!(cell.get() == 1, "a consequence");
    }

    on_every_device(|device| {
        let fault = fault_of(device, relay::launch(device, Grid::new(1, 64), 5));
        assert_eq!((fault.message(), fault.thread().x), ("the cause", 5));
        Ok(())
    });
}

#[test]
fn a_check_that_one_thread_of_a_known_block_fails_stays() {
    #[kernel(block = (4, 2, 3))]
    fn spread<const LEN: usize, const ACTIVE: usize>() {
        let (cells, rank) = (shared!([Slot<u32>; 48]), thread::rank());
        if rank < ACTIVE {
            cells[..LEN][2 * rank - rank % 4].set(1);
        }
    }

    on_every_device(|device| {
        let grid = Grid::new(1, (4, 2, 3));
        spread::<44, 24>::launch(device, grid)?;
        spread::<43, 23>::launch(device, grid)?;
        device.wait()?;
        let fault = fault_of(device, spread::<43, 24>::launch(device, grid));
        assert!(fault.message().starts_with("index out of bounds"), "{fault}");
        Ok(())
    });
}
