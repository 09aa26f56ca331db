//! Whatever is called inside a capture is recorded or refused.

use std::fmt::Debug;

use kernite::prelude::*;
use kernite::{ErrorKind, Queue, Recorder, Result};
use kernite_tests::{assert_error, on_every_device};

use crate::common::{add, copy, slow_copy};

#[test]
fn fills_and_copies_are_replayed_whichever_way_they_were_called() {
    fn restart(queue: &impl Queue, total: &mut DeviceSlice<u32>) -> Result<()> {
        queue.zero(&mut total.view_mut(..1)?)
    }

    on_every_device(|device| {
        let (stream, source) = (device.new_stream()?, device.upload(&[30])?);
        let (mut total, mut seen) = (device.filled(6, 9)?, device.zeroed(6)?);
        let graph = device.capture(|graph| {
            restart(graph, &mut total)?;
            total.view_mut(1..2)?.zero()?;
            total.view_mut(2..3)?.fill(20)?;
            total.view_mut(3..4)?.copy_from(&source)?;
            stream.fill(&mut total.view_mut(4..5)?, 40)?;
            total.view_mut(..0)?.zero()?;
            add::launch(graph, Grid::cover(6), 1, &mut total)?;
            graph.copy(&total, &mut seen)
        })?;
        assert_eq!((graph.len(), total.to_vec()?), (7, vec![9; 6]));
        graph.launch(device)?;
        graph.launch(&stream)?;
        device.capture(|outer| graph.launch(outer))?.launch(device)?;
        assert_eq!(seen.to_vec()?, [1, 1, 21, 31, 41, 12]);
        Ok(())
    });
}

#[test]
fn a_graph_fills_elements_of_any_size_at_any_offset() {
    fn check<T: DeviceCopy + PartialEq + Debug>(device: &Device, old: T, new: T) -> Result<()> {
        let mut values = device.filled(39, old)?;
        device.capture(|_| values.view_mut(1..38)?.fill(new))?.launch(device)?;
        assert_eq!(values.to_vec()?, [&[old][..], &[new; 37], &[old]].concat());
        Ok(())
    }

    on_every_device(|device| {
        check(device, 1_u8, 200)?;
        check(device, 1_i16, -300)?;
        check(device, [0_u8; 3], [1, 2, 3])?;
        check(device, 0.0_f64, -1.1)?;
        check(device, (0_u8, 0_u64), (7, u64::MAX - 1))
    });
}

#[test]
fn a_buffer_that_the_capture_makes_starts_afresh_at_each_replay() {
    on_every_device(|device| {
        let (stream, mut input, mut output) =
            (device.new_stream()?, device.zeroed(1)?, device.zeroed(4)?);
        let graph = device.capture(|graph| {
            let made = [
                device.zeroed(1)?,
                stream.filled(1, 5)?,
                device.upload(&[7])?,
                stream.copy_of(&input)?,
            ];
            made.into_iter().enumerate().try_for_each(|(n, mut scratch)| {
                add::launch(graph, Grid::cover(1), 1, &mut scratch)?;
                copy::launch(graph, Grid::cover(1), &scratch, &mut output.view_mut(n..=n)?)
            })
        })?;
        graph.launch(device)?;
        input.write(&[50])?;
        graph.launch(device)?;
        assert_eq!(output.to_vec()?, [1, 6, 8, 51]);
        Ok(())
    });
}

#[test]
fn what_cannot_be_recorded_is_refused() {
    #[constant]
    static STEP: u32 = 1;

    #[kernel]
    fn advance(values: Disjoint<u32>) {
        add(*STEP, values);
    }

    on_every_device(|device| {
        let (stream, other) = (device.new_stream()?, Device::cpu().zeroed(1)?);
        let (mut values, grid) = (device.zeroed(1)?, Grid::cover(1));
        let earlier = device.capture(|graph| add::launch(graph, grid, 1, &mut values))?;
        type Call<'a> = &'a dyn Fn(&mut Buffer<u32>) -> Result<()>;
        let calls: [Call<'_>; 7] = [
            &|values| add::launch(device, grid, 1, values),
            &|values| add::launch(&stream, grid, 1, values),
            &|_| earlier.launch(device),
            &|values| values.write(&[3]),
            &|values| values.transfer_from(&other),
            &|values| stream.lend(|loan| loan.write(values).map(drop)),
            &|_| STEP.set(device, &2),
        ];
        for call in calls {
            let before = device.capture(|graph| {
                call(&mut values)?;
                advance::launch(graph, grid, &mut values)
            });
            let after = device.capture(|graph| {
                advance::launch(graph, grid, &mut values)?;
                call(&mut values)
            });
            for refused in [before, after] {
                assert_error(refused, ErrorKind::InvalidArguments, &["is not recorded"]);
            }
        }
        let read = device.capture(|_| values.zero().and_then(|()| values.to_vec().map(drop)));
        assert_error(read, ErrorKind::InvalidArguments, &["read after a replay"]);
        Ok(())
    });
}

#[test]
fn work_on_other_buffers_goes_on_during_a_capture() {
    on_every_device(|device| {
        let (input, mut output, mut apart) =
            (device.upload(&[4])?, device.zeroed(1)?, device.zeroed(1)?);
        let graph = device.capture(|graph| {
            slow_copy(graph, &input, &mut output)?;
            std::thread::scope(|scope| scope.spawn(|| apart.fill(2)).join().unwrap())?;
            add::launch(device, Grid::cover(1), input.to_vec()?[0], &mut apart)
        })?;
        assert_eq!((graph.len(), apart.to_vec()?, output.to_vec()?), (1, vec![6], vec![0]));
        Ok(())
    });
}

#[test]
fn a_capture_that_panics_records_no_further() {
    on_every_device(|device| {
        let capture = || device.capture(|_: &Recorder| panic!("planted")).map(drop);
        assert!(kernite_tests::catch_panic(capture).is_err());
        let mut values = device.zeroed(1)?;
        values.fill(3)?;
        assert_eq!(values.to_vec()?, [3]);
        Ok(())
    });
}
