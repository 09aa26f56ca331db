//! Streams and events.

use std::ffi::{c_int, c_uint};

use super::scheduler::{Event, Operation, Stream, finish, wait};
use super::{Driver, Handle, Out, Status, answer, call, current, find, remove};

const STREAM_NON_BLOCKING: c_uint = 1;
const EVENT_DISABLE_TIMING: c_uint = 2;

impl Driver {
    pub fn create_stream(&mut self, device: usize) -> Handle {
        let handle = self.count();
        self.streams.insert(handle, Stream::new(device));
        handle
    }
}

#[unsafe(no_mangle)]
extern "C" fn cuStreamCreate(stream: Out<'_, Handle>, flags: c_uint) -> c_int {
    answer(stream, |driver| match flags {
        STREAM_NON_BLOCKING => Ok(driver.create_stream(current()?)),
        _ => Err(Status::NotSupported
            .reported("the simulator lacks streams that wait for the default one")),
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuStreamDestroy_v2(stream: Handle) -> c_int {
    call(|driver| {
        // It goes with its last operation.
        driver.milestone(stream)?;
        driver.stream(stream).map(|(_, stream)| stream.is_destroyed = true)
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuStreamSynchronize(stream: Handle) -> c_int {
    call(|driver| finish(driver, stream))
}

#[unsafe(no_mangle)]
extern "C" fn cuCtxSynchronize() -> c_int {
    call(|driver| {
        let device = current()?;
        let own = driver.streams.iter().filter(|(_, it)| it.device == device && !it.is_destroyed);
        let streams = Vec::from_iter(own.map(|(&handle, _)| handle));
        let ends: Vec<_> =
            streams.into_iter().map(|it| driver.milestone(it)).collect::<Result<_, _>>()?;
        ends.into_iter().map(|end| wait(driver, end)).fold(Ok(()), Result::and)
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuStreamWaitEvent(stream: Handle, event: Handle, _flags: c_uint) -> c_int {
    call(|driver| match find(&mut driver.events, event, "event")?.record.clone() {
        Some((_, milestone)) => driver.enqueue(stream, Operation::Await(milestone)),
        None => Ok(()),
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuEventCreate(event: Out<'_, Handle>, flags: c_uint) -> c_int {
    answer(event, |driver| {
        let (handle, is_timed) = (driver.count(), flags & EVENT_DISABLE_TIMING == 0);
        driver.events.insert(handle, Event { device: current()?, is_timed, record: None });
        Ok(handle)
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuEventDestroy_v2(event: Handle) -> c_int {
    call(|driver| remove(&mut driver.events, event, "event").map(drop))
}

#[unsafe(no_mangle)]
extern "C" fn cuEventRecord(event: Handle, stream: Handle) -> c_int {
    call(|driver| {
        let (device, record) = (driver.stream(stream)?.1.device, driver.milestone(stream)?);
        let event = find(&mut driver.events, event, "event")?;
        if event.device != device {
            return Err(
                Status::InvalidHandle.reported("an event is recorded in another device's stream")
            );
        }
        event.record = Some(record);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuEventQuery(event: Handle) -> c_int {
    call(|driver| match find(&mut driver.events, event, "event")?.record.clone() {
        Some((_, milestone)) if milestone.get().is_none() => {
            // A program that only ever asks must still get there.
            driver.advance();
            Err(Status::NotReady.because("the event has not happened"))
        }
        Some((stream, _)) => driver.status_of(stream),
        None => Ok(()),
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuEventSynchronize(event: Handle) -> c_int {
    call(|driver| {
        find(&mut driver.events, event, "event")?
            .record
            .clone()
            .map_or(Ok(()), |it| wait(driver, it))
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuEventElapsedTime(milliseconds: Out<'_, f32>, start: Handle, end: Handle) -> c_int {
    answer(milliseconds, |driver| {
        let mut time = |event| match find(&mut driver.events, event, "event")? {
            Event { is_timed: true, record: Some((_, milestone)), .. } => milestone
                .get()
                .copied()
                .ok_or_else(|| Status::NotReady.because("the event has not happened")),
            _ => Err(Status::InvalidHandle.reported("an event has no time")),
        };
        let (start, end) = (time(start)?, time(end)?);
        Ok(1e3 * ((end - start).as_secs_f32() - (start - end).as_secs_f32()))
    })
}
