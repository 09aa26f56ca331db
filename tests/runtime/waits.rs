//! Each wait covers the work that it should.

use kernite::prelude::*;
use kernite::{Event, Result, Stream};
use kernite_tests::{fault_of, on_every_device};

use crate::common::{add, copy, dawdle, fail, rounds, slow_copy};

#[test]
fn each_wait_of_the_host_leaves_a_streams_work_done() {
    type Wait = fn(&Stream, &Event) -> Result<()>;
    let waits: [(&str, Wait); 4] = [
        ("the stream", |stream, _| stream.wait()),
        ("the event", |_, event| event.wait()),
        ("the device", |stream, _| stream.device().wait()),
        ("a timing", |stream, _| stream.device().time(|| Ok(())).map(drop)),
    ];
    on_every_device(|device| {
        let stream = device.new_stream()?;
        let (input, mut output) = (stream.zeroed(1)?, stream.zeroed(1)?);
        for (name, wait) in waits {
            slow_copy(&stream, &input, &mut output)?;
            let copied = stream.record()?;
            wait(&stream, &copied)?;
            assert!(copied.is_done()?, "{name}");
        }
        Ok(())
    });
}

#[test]
fn a_timing_includes_the_work_of_other_streams() {
    on_every_device(|device| {
        let (stream, mut events) = (device.new_stream()?, Vec::new());
        let (input, mut output) = (stream.zeroed(1)?, stream.zeroed(1)?);
        let whole = device.time(|| {
            // The timing starts in the default stream, which the other could overtake.
            device.default_stream().wait()?;
            events.push(stream.record()?);
            slow_copy(&stream, &input, &mut output)?;
            stream.record().map(|end| events.push(end))
        })?;
        let part = events[1].duration_since(&events[0])?;
        assert!(whole >= part, "{whole:?} and {part:?}");
        Ok(())
    });
}

#[test]
fn a_fault_does_not_cut_short_the_wait_for_other_streams() {
    on_every_device(|device| {
        let (stream, mut values) = (device.new_stream()?, device.zeroed(1)?);
        let (input, mut output) = (stream.zeroed(1)?, stream.zeroed(1)?);
        fail::kernel().load(device)?;
        slow_copy(&stream, &input, &mut output)?;
        let copied = stream.record()?;
        fault_of(device, fail::launch(device, Grid::cover(1), &mut values));
        assert!(copied.is_done()?);
        Ok(())
    });
}

#[test]
fn a_buffer_outlasts_the_default_streams_use_of_its_address() {
    #[kernel]
    unsafe fn late_peek(rounds: u32, from: *const u32, to: Disjoint<u32>) {
        // SAFETY: the host passes a live element.
        to.into_iter().for_each(|(_, to)| *to = unsafe { *from.add(dawdle(rounds) as usize) });
    }

    on_every_device(|device| {
        let (input, mut output) = (device.upload(&[4])?, device.zeroed(1)?);
        // SAFETY: dropping the buffer waits for the default stream.
        unsafe {
            late_peek::launch(device, Grid::new(1, 1), rounds(device), input.as_ptr(), &mut output)?
        };
        drop(input);
        let _successor = device.upload(&[9_u32])?;
        assert_eq!(output.to_vec()?, [4]);
        Ok(())
    });
}

/// It is long enough that events are used again, and that the uses of a buffer are merged.
#[test]
fn a_long_pipeline_keeps_its_order() {
    on_every_device(|device| {
        let [first, second, third] =
            [device.new_stream()?, device.new_stream()?, device.new_stream()?];
        let (mut counter, mut relay, mut log) =
            (device.zeroed(1)?, device.zeroed(1)?, device.zeroed(200)?);
        for n in 0..200 {
            add::launch(&first, Grid::cover(1), 1, &mut counter)?;
            second.copy(&counter, &mut relay)?;
            copy::launch(&third, Grid::cover(1), &relay, &mut log.view_mut(n..=n)?)?;
        }
        add::launch(&first, Grid::cover(200), 1000, &mut log)?;
        assert_eq!(log.to_vec()?, Vec::from_iter(1001..=1200));
        Ok(())
    });
}
