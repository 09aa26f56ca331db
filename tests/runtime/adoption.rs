//! Other libraries' streams. A second device on the same GPU stands for such a library.

use std::ffi::c_void;
use std::ptr::null_mut;

use kernite::cudarc_0_19::cudarc::driver::sys;
use kernite::prelude::*;
use kernite::{DeviceKind, ErrorKind, Result, Stream};
use kernite_tests::{assert_error, on_every_device, output_of};

use crate::common::{add, copy, fail, slow_copy};

#[constant]
static STEP: u32 = 1;

#[kernel]
fn step(values: Disjoint<u32>) {
    values.into_iter().for_each(|(_, value)| *value += *STEP);
}

#[kernel]
unsafe fn double(value: *mut u32) {
    // SAFETY: the host passes a live element to one thread.
    unsafe { *value *= 2 }
}

#[kernel]
fn meet(culprit: usize, values: &[Slot<u32>]) {
    values[thread::global_index()].set(thread::global_index() as u32);
    grid::sync();
    assert!(thread::global_index() != culprit, "after the barrier");
}

fn adopt<R>(
    device: &Device,
    theirs: &Stream,
    work: impl FnOnce(&Stream) -> Result<R>,
) -> Result<R> {
    // SAFETY: the stream is borrowed, and both devices are in the primary context.
    unsafe { device.adopt_stream(theirs.as_raw(), work) }
}

/// Runs `test` with each device and a twin of it, but for OpenCL's, which must refuse.
fn with_another_library(test: impl Fn(&Device, &Device) -> Result<()>) {
    on_every_device(|device| {
        let library = Device::open(&device.info().id())?;
        if device.kind() != DeviceKind::OpenCl {
            return test(device, &library);
        }
        assert_error(
            adopt(device, &library.new_stream()?, |_| Ok(())),
            ErrorKind::Unsupported,
            &[],
        );
        Ok(())
    });
}

#[test]
fn launches_keep_their_place_in_the_librarys_work() {
    with_another_library(|device, library| {
        let (theirs, source) = (library.new_stream()?, library.upload(&[4])?);
        let mut value = library.zeroed(1)?;
        slow_copy(&theirs, &source, &mut value)?;
        adopt(device, &theirs, |stream| {
            assert_eq!(stream.as_raw(), theirs.as_raw());
            // SAFETY: the element is live, and its other uses are on the same stream.
            unsafe { double::launch(stream, Grid::new(1, 1), value.as_ptr()) }
        })?;
        add::launch(&theirs, Grid::cover(1), 1, &mut value)?;
        assert_eq!(value.to_vec()?, [9]);
        Ok(())
    });
}

#[test]
fn a_read_waits_for_a_stream_that_has_been_given_back() {
    with_another_library(|device, library| {
        let (theirs, source) = (library.new_stream()?, device.upload(&[4])?);
        for _ in 0..4 {
            let mut value = device.upload(&[0])?;
            adopt(device, &theirs, |stream| slow_copy(stream, &source, &mut value))?;
            assert_eq!(value.to_vec()?, [4]);
        }
        Ok(())
    });
}

#[test]
fn buffers_keep_their_order_across_more_streams_than_proxies() {
    with_another_library(|device, library| {
        let (own, source, mut value) =
            (device.new_stream()?, device.upload(&[1])?, device.zeroed(1)?);
        slow_copy(&own, &source, &mut value)?;
        let streams = (0..12).map(|_| library.new_stream()).collect::<Result<Vec<_>>>()?;
        for theirs in streams.iter().chain(&streams[..2]) {
            adopt(device, theirs, |stream| {
                let mut scratch = stream.scratch(1)?;
                slow_copy(stream, &value, &mut scratch)?;
                add::launch(stream, Grid::cover(1), 1, &mut scratch)?;
                stream.copy(&scratch, &mut value)
            })?;
        }
        // SAFETY: the default stream is always live.
        unsafe {
            device.adopt_stream(null_mut(), |it| step::launch(it, Grid::cover(1), &mut value))?
        };
        add::launch(&own, Grid::cover(1), 100, &mut value)?;
        assert_eq!(value.to_vec()?, [116]);
        Ok(())
    });
}

#[test]
fn events_graphs_and_reads_work_inside_an_adoption() {
    with_another_library(|device, library| {
        let (own, theirs) = (device.new_stream()?, library.new_stream()?);
        let (source, mut value, mut twin) =
            (device.upload(&[3])?, device.zeroed(1)?, device.zeroed(1)?);
        let graph = device.capture(|graph| add::launch(graph, Grid::cover(1), 1, &mut value))?;
        let address = value.as_ptr();
        slow_copy(&own, &source, &mut value)?;
        adopt(device, &theirs, |stream| {
            stream.wait_for(&own.record()?)?;
            // SAFETY: the events put this between the element's other uses.
            unsafe { double::launch(stream, Grid::new(1, 1), address)? };
            own.wait_for(&stream.record()?)?;
            copy::launch(&own, Grid::cover(1), &value, &mut twin)?;
            graph.launch(stream)?;
            assert_eq!((twin.to_vec()?, value.to_vec()?), (vec![6], vec![7]));
            Ok(())
        })
    });
}

#[test]
fn a_fault_is_returned_once_by_the_next_adoption_or_wait() {
    with_another_library(|device, library| {
        let (theirs, mut value) = (library.new_stream()?, device.zeroed(4)?);
        let mut launch = |with_barrier| {
            adopt(device, &theirs, |stream| match with_barrier {
                true => meet::launch(stream, Grid::new(2, 2), 3, &mut value),
                false => fail::launch(stream, Grid::cover(4), &mut value),
            })
        };
        let nothing = || adopt(device, &theirs, |_| Ok(()));
        for (with_barrier, message) in [(false, "planted"), (true, "after the barrier")] {
            // The library's own wait knows nothing of this device's faults.
            let launched = launch(with_barrier).and_then(|()| theirs.wait());
            let found = launched.and_then(|()| (0..1000).try_for_each(|_| nothing()));
            assert_error(found, ErrorKind::Fault, &[message]);
            nothing()?;
            assert_error(
                launch(with_barrier).and_then(|()| device.wait()),
                ErrorKind::Fault,
                &[message],
            );
            device.wait()?;
        }
        assert_error(launch(false).and_then(|()| value.to_vec()), ErrorKind::Fault, &["planted"]);
        Ok(())
    });
}

/// Calls a function of NVIDIA's driver. cudarc's names for these change with its version of CUDA.
macro_rules! driver {
    ($name:literal($($argument:expr => $type:ty),*)) => {
        // SAFETY: this is the function's prototype, and its arguments are live.
        let status = unsafe {
            sys::culib().get::<unsafe extern "C" fn($($type),*) -> i32>($name).unwrap()($($argument),*)
        };
        assert_eq!(status, 0, $name);
    };
}

/// Captures what `work` gives to `theirs`, and returns a function that replays it and waits.
fn capture<'a>(
    theirs: &'a Stream,
    work: &mut dyn FnMut() -> Result<()>,
) -> Result<impl Fn() -> Result<()> + use<'a>> {
    type Handle = *mut c_void;
    let (raw, mut graph, mut executable) = (theirs.as_raw(), null_mut(), null_mut());
    driver!("cuStreamBeginCapture_v2"(raw => Handle, 0 => i32));
    work()?;
    driver!("cuStreamEndCapture"(raw => Handle, &mut graph => *mut Handle));
    driver!("cuGraphInstantiateWithFlags"(&mut executable => *mut Handle, graph => Handle, 0 => u64));
    Ok(move || {
        driver!("cuGraphLaunch"(executable => Handle, raw => Handle));
        theirs.wait()
    })
}

fn record_and_replay() -> Result<()> {
    let (device, theirs) = (Device::cuda(0)?, Device::cuda(0)?.new_stream()?);
    let mut opened = None;
    let (mut value, mut pinned, mut made) = (device.upload(&[5])?, device.pinned(1)?, None);
    STEP.set(&device, &10)?;
    let replay = capture(&theirs, &mut || {
        opened = Some(Device::cuda(0)?);
        adopt(&device, &theirs, |stream| {
            let mut scratch = stream.copy_of(&value)?;
            step::launch(stream, Grid::cover(1), &mut scratch)?;
            stream.copy(&scratch, &mut value)?;
            made = Some(stream.filled(1, true)?);

            let refused = |result| assert_error(result, ErrorKind::Unsupported, &["capturing"]);
            refused(value.to_vec().map(drop));
            refused(stream.wait());
            refused(stream.record().map(drop));
            refused(stream.copy(&value, &mut pinned));
            refused(meet::launch(stream, Grid::new(1, 1), 9, &mut scratch));
            Ok(())
        })
    })?;
    assert_eq!((value.to_vec()?, made.unwrap().to_vec()?), (vec![5], vec![true]));

    STEP.set(&device, &100)?;
    for expected in [115, 225] {
        replay()?;
        step::launch(&device, Grid::cover(1), &mut value)?;
        assert_eq!(value.to_vec()?, [expected]);
    }

    let failing =
        &mut || adopt(&device, &theirs, |it| fail::launch(it, Grid::cover(1), &mut value));
    capture(&theirs, failing)?()?;
    assert_error(adopt(&device, &theirs, |_| Ok(())), ErrorKind::Fault, &["planted"]);
    device.wait()
}

/// A capture makes other threads' waits fail, so it has a process of its own.
#[test]
#[ignore = "needs an NVIDIA GPU"]
fn the_librarys_graph_records_the_work() {
    output_of(&[], || record_and_replay().unwrap());
}
