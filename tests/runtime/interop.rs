//! Other libraries working on Kernite's buffers.

use std::sync::Arc;

use kernite::prelude::*;
use kernite::{DeviceKind, ErrorKind, Result};
use kernite_tests::{assert_error, on_every_device};

use crate::common::{add, copy, dawdle, rounds, slow_copy};

/// Stands for another library's kernel, of whose buffers Kernite knows nothing.
#[kernel]
unsafe fn foreign(rounds: u32, from: *const u32, to: *mut u32) {
    // SAFETY: the host passes two live elements.
    unsafe { *to = *from.add(dawdle(rounds) as usize) + 1 }
}

#[test]
fn a_loan_orders_work_that_kernite_does_not_see() {
    on_every_device(|device| {
        let (own, theirs) = (device.new_stream()?, device.new_stream()?);
        assert_eq!(theirs.as_raw().is_null(), device.kind() == DeviceKind::Cpu);
        let (source, mut a, mut b) = (device.upload(&[4])?, device.zeroed(1)?, device.zeroed(1)?);
        slow_copy(&own, &source, &mut a)?;
        theirs.lend(|loan| {
            let (from, to) = (loan.read(&a)?, loan.write(&mut b)?);
            // SAFETY: both are lent.
            unsafe { foreign::launch(&theirs, Grid::new(1, 1), rounds(device) / 4, from, to) }
        })?;
        copy::launch(&own, Grid::cover(1), &b, &mut a)?;
        assert_eq!(a.to_vec()?, [5]);

        let stranger = Device::cpu().zeroed::<u32>(1)?;
        assert_error(theirs.lend(|loan| loan.read(&stranger)), ErrorKind::WrongDevice, &[]);
        Ok(())
    });
}

#[test]
fn foreign_memory_becomes_a_buffer_until_its_work_is_done() {
    on_every_device(|device| {
        let (stream, owner) = (device.new_stream()?, Arc::new(device.upload(&[1, 2])?));
        // SAFETY: the owner's elements are valid, and are not used until the buffer is gone.
        let mut buffer =
            unsafe { Buffer::from_raw_parts(device, owner.as_ptr(), 2, owner.clone())? };
        slow_copy(&stream, &stream.filled(2, 9)?, &mut buffer)?;
        drop(buffer);
        assert_eq!(Arc::into_inner(owner).unwrap().to_vec()?, [9, 9]);
        Ok(())
    });
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn cudarc_shares_memory_and_streams() -> Result<()> {
    let device = Device::cuda(0)?;
    let (own, lending) = (device.new_stream()?, device.new_stream()?);
    let theirs = lending.to_cudarc()?;
    let slice = theirs.clone_htod(&[1_u32, 2]).unwrap();
    let (source, mut a, mut b) =
        (Buffer::from_cudarc(&device, slice)?, device.zeroed(2)?, own.zeroed(2)?);

    for stream in [theirs.clone(), theirs.context().new_stream().unwrap()] {
        slow_copy(&own, &source, &mut a)?;
        lending.lend(|loan| -> Result<()> {
            stream.memcpy_dtod(&loan.cudarc(&a)?, &mut loan.cudarc_mut(&mut b)?).unwrap();
            Ok(())
        })?;
        own.zero(&mut a)?;
        add::launch(&own, Grid::cover(2), 10, &mut b)?;
        assert_eq!(b.to_vec()?, [11, 12]);
    }

    let held = device.zeroed(2)?;
    let _graph = device
        .capture(|graph| copy::launch(graph, Grid::cover(2), &held, &mut device.zeroed(2)?))?;
    assert_error(held.into_cudarc(), ErrorKind::Unsupported, &["graph"]);
    let slices = [source, a, b, device.zeroed(0)?].map(|buffer| buffer.into_cudarc().unwrap());
    drop((own, lending, device));
    let values = slices.map(|slice| theirs.clone_dtoh(&slice).unwrap());
    assert_eq!(values, [vec![1, 2], vec![0, 0], vec![11, 12], vec![]]);
    theirs.context().check_err().unwrap();
    Ok(())
}

#[test]
fn cudarc_needs_an_nvidia_gpu() {
    assert_error(Device::cpu().default_stream().to_cudarc(), ErrorKind::Unsupported, &["NVIDIA"]);
}
