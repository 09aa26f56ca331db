//! Filling, pinned memory and the stream-ordered pool.

use std::fmt::Debug;

use kernite::prelude::*;
use kernite::{ErrorKind, Result};
use kernite_tests::{assert_error, on_every_device};

use crate::common::{add, slow_copy};

#[test]
fn fill_writes_elements_of_any_layout_and_nothing_else() {
    fn check<T: DeviceCopy + PartialEq + Debug>(device: &Device, old: T, new: T) -> Result<()> {
        let mut values = device.filled(13, old)?;
        values.view_mut(1..12)?.fill(new)?;
        values.view_mut(..0)?.fill(new)?;
        assert_eq!(values.to_vec()?, [&[old][..], &[new; 11], &[old]].concat());
        Ok(())
    }

    on_every_device(|device| {
        check(device, false, true)?;
        check(device, 0x0102_u16, 0x0304)?;
        check(device, 1.5_f32, -0.25)?;
        check(device, 0.1_f64, f64::MAX)?;
        check(device, [1_u8, 2, 3], [4, 5, 6])?;
        check(device, [1_u16, 2, 3], [4, 5, 6])?;
        check(device, (1_u8, None), (2, Some(u128::MAX - 3)))?;
        check(device, (), ())
    });
}

#[test]
fn a_round_trip_through_pinned_memory() {
    on_every_device(|device| {
        let (stream, mut host) = (device.new_stream()?, device.pinned::<u32>(4)?);
        assert_eq!(host.host()?, [0; 4]);
        host.host_mut()?.copy_from_slice(&[1, 2, 3, 4]);
        let (input, mut output) = (stream.copy_of(&host.view(..2)?)?, stream.zeroed(2)?);
        slow_copy(&stream, &input, &mut output)?;
        stream.copy(&output, &mut host.view_mut(2..)?)?;
        assert_eq!(host.host()?, [1, 2, 1, 2]);
        assert_eq!(device.pinned::<u64>(0)?.host()?, []);
        Ok(())
    });
}

#[test]
fn the_host_does_not_overwrite_pinned_memory_that_is_still_to_be_read() {
    on_every_device(|device| {
        let (stream, mut host) = (device.new_stream()?, device.pinned::<u32>(1)?);
        host.host_mut()?[0] = 5;
        let mut output = device.zeroed(1)?;
        slow_copy(&stream, &host, &mut output)?;
        host.host_mut()?[0] = 6;
        assert_eq!(output.to_vec()?, [5]);
        Ok(())
    });
}

#[test]
fn pooled_memory_is_not_reused_while_another_stream_reads_it() {
    on_every_device(|device| {
        let (maker, reader) = (device.new_stream()?, device.new_stream()?);
        let mut output = device.zeroed(4)?;
        slow_copy(&reader, &maker.filled(4, 7)?, &mut output)?;
        let mut successor = maker.filled(4, 9)?;
        add::launch(&maker, Grid::cover(4), 1, &mut successor)?;
        assert_eq!((output.to_vec()?, successor.to_vec()?), (vec![7; 4], vec![10; 4]));
        Ok(())
    });
}

#[test]
fn a_buffer_can_be_dropped_with_work_in_flight() {
    on_every_device(|device| {
        let (stream, mut output) = (device.new_stream()?, device.zeroed(4)?);
        slow_copy(&stream, &device.filled(4, 7)?, &mut output)?;
        let _successor = device.filled(4, 9)?;
        assert_eq!(output.to_vec()?, [7; 4]);
        Ok(())
    });
}

#[test]
fn bad_copies_and_allocations_are_refused() {
    on_every_device(|device| {
        let (stream, mut values) = (device.new_stream()?, device.upload(&[1_u32, 2])?);
        assert_error(
            stream.copy(&device.zeroed(3)?, &mut values),
            ErrorKind::OutOfRange,
            &["3", "2"],
        );
        assert_error(
            stream.copy(&Device::cpu().pinned(2)?, &mut values),
            ErrorKind::WrongDevice,
            &[],
        );
        assert_error(stream.fill(&mut Device::cpu().zeroed(2)?, 1), ErrorKind::WrongDevice, &[]);
        assert_error(stream.zeroed::<u8>(1 << 60), ErrorKind::OutOfMemory, &["bytes"]);
        assert_error(device.pinned::<u8>(1 << 60), ErrorKind::OutOfMemory, &["bytes"]);
        assert_eq!(values.to_vec()?, [1, 2]);
        Ok(())
    });
}
