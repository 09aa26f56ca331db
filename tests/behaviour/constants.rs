//! `#[constant]` statics.

use kernite::prelude::*;
use kernite::{ErrorKind, Result};
use kernite_test_library::{FACTORS, scale};
use kernite_tests::{assert_error, on_every_device};

#[constant]
static TABLE: [f64; 4] = [1.0, 2.0, 3.0, 4.0];

#[kernel]
fn copy_table(out: Disjoint<f64>) {
    for (i, out) in out {
        *out = TABLE[i];
    }
}

/// Asserts that both a kernel and the host see `expected`.
#[track_caller]
fn assert_table(device: &Device, expected: [f64; 4]) -> Result<()> {
    let mut out = device.zeroed(4)?;
    copy_table::launch(device, Grid::cover(4), &mut out)?;
    assert_eq!(out.to_vec()?, expected);
    assert_eq!(TABLE.read(device)?, expected);
    Ok(())
}

#[test]
fn the_host_writes_all_or_a_prefix() {
    on_every_device(|device| {
        assert_table(device, [1.0, 2.0, 3.0, 4.0])?;
        TABLE.write(device, &[5.0])?;
        assert_table(device, [5.0, 2.0, 3.0, 4.0])?;
        TABLE.set(device, &[6.0, 7.0, 8.0, 9.0])?;
        TABLE.write(device, &[])?;
        assert_table(device, [6.0, 7.0, 8.0, 9.0])
    });
}

#[test]
fn a_buffer_is_copied_after_the_kernel_that_wrote_it() {
    on_every_device(|device| {
        let mut source = device.zeroed(4)?;
        copy_table::launch(device, Grid::cover(4), &mut source)?;
        TABLE.copy_from(device, &source.view(2..)?)?;
        assert_table(device, [3.0, 4.0, 3.0, 4.0])
    });
}

#[test]
fn a_write_that_is_too_large_changes_nothing() {
    on_every_device(|device| {
        assert_error(TABLE.write(device, &[0.0; 5]), ErrorKind::OutOfRange, &["TABLE", "5", "4"]);
        assert_error(TABLE.copy_from(device, &device.zeroed(5)?), ErrorKind::OutOfRange, &[]);
        let foreign = Device::cpu().zeroed(4)?;
        assert_error(TABLE.copy_from(device, &foreign), ErrorKind::WrongDevice, &[]);
        assert_table(device, [1.0, 2.0, 3.0, 4.0])
    });
}

#[test]
fn each_launch_sees_the_write_before_it() {
    #[kernel]
    fn append_digit(number: &[Slot<f64>]) {
        number[0].set(number[0].get() * 10.0 + TABLE[0]);
    }

    on_every_device(|device| {
        let mut number = device.zeroed(1)?;
        for digit in [3.0, 1.0, 4.0, 1.0, 5.0] {
            TABLE.write(device, &[digit])?;
            append_digit::launch(device, Grid::new(1, 1), &mut number)?;
        }
        assert_eq!(number.to_vec()?, [31415.0]);
        assert_table(device, [5.0, 2.0, 3.0, 4.0])
    });
}

#[test]
fn each_device_has_its_own_value() {
    on_every_device(|device| {
        let other = Device::cpu();
        TABLE.set(device, &[0.0; 4])?;
        TABLE.write(&other, &[9.0])?;
        assert_table(device, [0.0; 4])?;
        assert_table(&other, [9.0, 2.0, 3.0, 4.0])
    });
}

#[test]
fn kernels_of_two_crates_share_one_constant() {
    #[kernel]
    fn add_factors(values: Disjoint<u32>) {
        for (i, value) in values {
            *value += FACTORS[i] + TABLE[i] as u32;
        }
    }

    on_every_device(|device| {
        let mut values = device.upload(&[1, 1])?;
        add_factors::launch(device, Grid::cover(2), &mut values)?;
        FACTORS.write(device, &[10, 100])?;
        scale::launch(device, Grid::cover(2), &mut values)?;
        add_factors::launch(device, Grid::cover(2), &mut values)?;
        assert_eq!(values.to_vec()?, [4 * 10 + 11, 6 * 100 + 102]);
        Ok(())
    });
}

#[test]
fn the_address_reaches_the_latest_value() {
    /// # Safety
    ///
    /// `table` must be readable.
    #[kernel]
    unsafe fn read_through(table: *const [f64; 4], out: &[Slot<[f64; 4]>]) {
        // SAFETY: the launch vouches for the pointer.
        out[0].set(unsafe { table.read() });
    }

    on_every_device(|device| {
        let (address, mut out) = (TABLE.address(device)?, device.zeroed(1)?);
        TABLE.write(device, &[8.0])?;
        // SAFETY: the address lasts as long as the device.
        unsafe { read_through::launch(device, Grid::new(1, 1), address, &mut out)? };
        assert_eq!(out.to_vec()?, [[8.0, 2.0, 3.0, 4.0]]);
        Ok(())
    });
}

#[test]
fn a_constant_can_be_a_struct_and_be_chosen_at_run_time() {
    #[derive(Debug, Clone, Copy, PartialEq, DeviceCopy)]
    struct Settings {
        enabled: bool,
        limit: Option<u128>,
    }
    const OFF: Settings = Settings { enabled: false, limit: None };

    // Their initial values are the same, but they must not be merged.
    #[constant]
    static EVEN: Settings = OFF;
    #[constant]
    static ODD: Settings = OFF;
    static BY_PARITY: [&kernite::Constant<Settings>; 2] = [&EVEN, &ODD];

    #[kernel]
    fn choose(out: Disjoint<[Settings; 2]>) {
        for (i, out) in out {
            let chosen = if i % 2 == 0 { &EVEN } else { &ODD };
            *out = [**chosen, **BY_PARITY[i % 2]];
        }
    }

    on_every_device(|device| {
        let on = Settings { enabled: true, limit: Some(u128::MAX - 1) };
        ODD.set(device, &on)?;
        let mut out = device.upload(&[[on; 2], [OFF; 2]])?;
        choose::launch(device, Grid::cover(2), &mut out)?;
        assert_eq!(out.to_vec()?, [[OFF; 2], [on; 2]]);
        Ok(())
    });
}

#[test]
fn the_guard_keeps_a_write_with_its_launch() {
    fn write_and_launch(device: &Device, mark: f64) -> Result<()> {
        let mut out = device.zeroed(4)?;
        let guard = device.lock_constants();
        TABLE.set(device, &[mark; 4])?;
        std::thread::yield_now();
        copy_table::launch(device, Grid::new(1, 4), &mut out)?;
        drop(guard);
        assert_eq!(out.to_vec()?, [mark; 4]);
        Ok(())
    }

    on_every_device(|device| {
        std::thread::scope(|scope| {
            let repeat = |mark| move || (0..20).try_for_each(|_| write_and_launch(device, mark));
            let threads = [1.0, 2.0, 3.0].map(|mark| scope.spawn(repeat(mark)));
            threads.into_iter().try_for_each(|thread| thread.join().unwrap())
        })
    });
}

#[test]
#[should_panic = "only inside a launch"]
fn the_contents_panic_outside_a_launch() {
    std::hint::black_box(TABLE[0]);
}
