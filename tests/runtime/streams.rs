//! Work on several streams keeps the order of the calls wherever that matters.

use kernite::ErrorKind;
use kernite::prelude::*;
use kernite_tests::{assert_error, on_every_device, on_every_gpu};

use crate::common::{add, copy, dawdle, rounds, slow_copy};

#[test]
fn a_read_comes_after_another_streams_write() {
    on_every_device(|device| {
        let (first, second) = (device.new_stream()?, device.new_stream()?);
        let (input, mut middle, mut output) =
            (device.upload(&[4])?, device.zeroed(1)?, device.zeroed(1)?);
        copy::launch(device, Grid::cover(1), &middle, &mut output)?;
        slow_copy(&first, &input, &mut middle)?;
        copy::launch(&second, Grid::cover(1), &middle, &mut output)?;
        assert_eq!(output.to_vec()?, [4]);
        Ok(())
    });
}

#[test]
fn a_write_comes_after_the_reads_and_writes_of_other_streams() {
    on_every_device(|device| {
        let [first, second, third] =
            [device.new_stream()?, device.new_stream()?, device.new_stream()?];
        let (mut input, mut a, mut b) =
            (device.upload(&[4])?, device.zeroed(1)?, device.zeroed(1)?);
        slow_copy(&first, &input, &mut a)?;
        slow_copy(&second, &input, &mut b)?;
        third.fill(&mut input, 5)?;
        third.fill(&mut b, 6)?;
        assert_eq!([input.to_vec()?, a.to_vec()?, b.to_vec()?], [[5], [4], [6]]);

        slow_copy(&first, &input, &mut a)?;
        input.write(&[7])?;
        assert_eq!(a.to_vec()?, [5]);
        Ok(())
    });
}

#[test]
fn a_constant_keeps_its_order_across_streams() {
    #[constant]
    static VALUE: [u32; 1] = [0];

    #[kernel]
    fn late_read(rounds: u32, out: Disjoint<u32>) {
        let zero = dawdle(rounds) as usize;
        out.into_iter().for_each(|(_, out)| *out = VALUE[zero]);
    }

    on_every_device(|device| {
        let streams = [device.new_stream()?, device.new_stream()?];
        let mut outputs = [device.zeroed(1)?, device.zeroed(1)?, device.zeroed(1)?];
        for (n, output) in outputs.iter_mut().enumerate() {
            VALUE.write(device, &[n as u32 + 1])?;
            late_read::launch(&streams[n % 2], Grid::new(1, 1), rounds(device), output)?;
        }
        assert_eq!(outputs.map(|output| output.to_vec().unwrap()), [[1], [2], [3]]);
        Ok(())
    });
}

#[test]
fn random_work_on_views_gives_what_one_stream_would() {
    on_every_device(|device| {
        let streams = [device.default_stream(), device.new_stream()?, device.new_stream()?];
        let (mut random, mut model) = (fastrand::Rng::with_seed(1), Vec::from_iter(0..64));
        let mut values = device.upload(&model)?;
        for step in 0..150 {
            let (stream, len) = (&streams[random.usize(..3)], random.usize(1..8));
            let (a, b) = (random.usize(..=32 - len), random.usize(32..=64 - len));
            let (mut low, mut high) = values.split_at_mut(32)?;
            let mut parts =
                [(a, low.view_mut(a..a + len)?), (b, high.view_mut(b - 32..b - 32 + len)?)];
            random.shuffle(&mut parts);
            let [(from, source), (to, destination)] = &mut parts;
            match random.u8(..16) {
                0 => slow_copy(stream, source, destination)?,
                1..8 => stream.copy(source, destination)?,
                _ => {
                    add::launch(stream, Grid::new(1, 8), step, destination)?;
                    model[*to..*to + len].iter_mut().for_each(|value| *value += step);
                    continue;
                }
            }
            model.copy_within(*from..*from + len, *to);
        }
        assert_eq!(values.to_vec()?, model);
        Ok(())
    });
}

/// The first kernel ends only if the second runs beside it. Other tests would wait for the whole GPU
/// between the two, so this has a process of its own.
#[test]
#[ignore = "needs a GPU"]
fn streams_that_use_separate_parts_of_a_buffer_overlap() {
    #[kernel]
    unsafe fn meet(flags: *mut u32, own: usize, patience: u32, met: Disjoint<u32>) {
        // SAFETY: the host passes two flags.
        let flag = |index| unsafe { AtomicU32::from_ptr(flags.add(index)) };
        flag(own).store(1, Ordering::Relaxed);
        let seen = (0..patience).any(|_| flag(1 - own).load(Ordering::Relaxed) == 1);
        met.into_iter().for_each(|(_, met)| *met = seen.into());
    }

    let check = |device: &Device| {
        let (streams, flags) = ([device.new_stream()?, device.new_stream()?], device.zeroed(2)?);
        let mut met = device.zeroed(2)?;
        device.wait()?;
        for (n, stream) in streams.iter().enumerate() {
            let (patience, mut own) = (rounds(device).saturating_mul(20), met.view_mut(n..=n)?);
            // SAFETY: the flags outlast the read below, which waits for both.
            unsafe {
                meet::launch(stream, Grid::new(1, 1), flags.as_ptr(), n, patience, &mut own)?
            };
        }
        assert_eq!(met.to_vec()?, [1, 1]);
        Ok(())
    };
    kernite_tests::output_of(&[], || on_every_gpu(check));
}

#[test]
fn events_order_and_time_work() {
    #[kernel]
    unsafe fn peek(from: *const u32, to: Disjoint<u32>) {
        // SAFETY: the host passes a live element.
        to.into_iter().for_each(|(_, to)| *to = unsafe { *from });
    }

    on_every_device(|device| {
        let (first, second) = (device.new_stream()?, device.new_stream()?);
        let (input, mut middle, mut output) =
            (device.upload(&[4])?, device.zeroed(1)?, device.zeroed(1)?);
        let start = first.record()?;
        slow_copy(&first, &input, &mut middle)?;
        let end = first.record()?;
        second.wait_for(&end)?;
        // SAFETY: the event puts this after the write.
        unsafe { peek::launch(&second, Grid::cover(1), middle.as_ptr(), &mut output)? };
        assert_eq!(output.to_vec()?, [4]);
        assert!(end.is_done()?);
        assert!(!end.duration_since(&start)?.is_zero() && start.duration_since(&end)?.is_zero());

        let foreign = Device::cpu().default_stream().record()?;
        second.wait_for(&foreign)?;
        assert_error(end.duration_since(&foreign), ErrorKind::WrongDevice, &[]);
        Ok(())
    });
}
