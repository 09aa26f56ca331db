//! Buffers and their views.

use kernite::ErrorKind;
use kernite::prelude::*;
use kernite_tests::{assert_error, fault_of, on_every_device};

#[kernel]
fn copy(from: &[u8], to: Disjoint<u8>) {
    for (i, to) in to {
        *to = from[i];
    }
}

#[test]
fn values_go_to_the_device_and_back() {
    on_every_device(|device| {
        let (mut first, mut second) = (device.upload(&[1, 2, 3])?, device.zeroed::<i16>(3)?);
        assert_eq!(second.to_vec()?, [0; 3]);
        first.view_mut(1..)?.write(&[-4, 5])?;
        second.copy_from(&first)?;
        first.view_mut(..2)?.zero()?;
        let mut values = [0; 3];
        second.read(&mut values)?;
        assert_eq!((first.to_vec()?, values), (vec![0, 0, 5], [1, -4, 5]));
        Ok(())
    });
}

#[test]
fn a_kernel_touches_only_its_views() {
    on_every_device(|device| {
        let (from, mut to) = (device.upload(&[1, 2, 3, 4, 5, 6])?, device.zeroed(6)?);
        let outer = from.view(1..)?;
        copy::launch(device, Grid::cover(6), &outer.view(2..=4)?, &mut to.view_mut(1..4)?)?;
        assert_eq!(to.to_vec()?, [0, 4, 5, 6, 0, 0]);
        Ok(())
    });
}

#[test]
fn the_halves_of_a_buffer_can_be_input_and_output() {
    on_every_device(|device| {
        let mut values = device.upload(&[1, 2, 3, 0, 0])?;
        let (head, mut tail) = values.split_at_mut(3)?;
        copy::launch(device, Grid::cover(2), &head, &mut tail)?;
        assert_eq!(values.to_vec()?, [1, 2, 3, 1, 2]);
        Ok(())
    });
}

#[test]
fn a_view_ends_where_it_says() {
    on_every_device(|device| {
        let from = device.upload(&[1, 2, 3])?;
        let launched =
            copy::launch(device, Grid::cover(3), &from.view(..2)?, &mut device.zeroed(3)?);
        assert_eq!(fault_of(device, launched).thread().x, 2);
        Ok(())
    });
}

#[test]
fn a_buffer_can_be_dropped_while_a_kernel_reads_it() {
    on_every_device(|device| {
        let mut to = device.zeroed(5000)?;
        copy::launch(device, Grid::new(1, 32), &device.upload(&[7; 5000])?, &mut to)?;
        let _reuses_the_memory = device.upload(&[9_u8; 5000])?;
        assert_eq!(to.to_vec()?, [7; 5000]);
        Ok(())
    });
}

#[test]
fn empty_buffers_and_grids_do_nothing() {
    on_every_device(|device| {
        let (nothing, mut empty) = (device.upload(&[])?, device.zeroed(0)?);
        copy::launch(device, Grid::cover(4), &nothing, &mut empty)?;
        assert!(empty.to_vec()?.is_empty());

        let mut to = device.upload(&[1])?;
        for grid in [Grid::cover(0), Grid::new(0, 32), Grid::new(4, 0), Grid::new((2, 0, 2), 8)] {
            copy::launch(device, grid, &nothing, &mut to)?;
        }
        assert_eq!(to.to_vec()?, [1]);
        Ok(())
    });
}

#[test]
fn a_wrong_range_or_length_changes_nothing() {
    on_every_device(|device| {
        let mut values = device.upload(&[1, 2, 3])?;
        assert_error(values.view(2..4), ErrorKind::OutOfRange, &["2..4", "0..3"]);
        assert_error(values.view_mut(..=usize::MAX), ErrorKind::OutOfRange, &[]);
        assert_error(values.split_at_mut(4), ErrorKind::OutOfRange, &[]);
        assert_error(values.write(&[0; 4]), ErrorKind::OutOfRange, &["4", "3"]);
        assert_error(values.read(&mut [0; 2]), ErrorKind::OutOfRange, &[]);
        assert_error(values.copy_from(&device.zeroed(2)?), ErrorKind::OutOfRange, &[]);
        assert_eq!(values.to_vec()?, [1, 2, 3]);
        Ok(())
    });
}
