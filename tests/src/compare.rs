//! Runs one function as a kernel and as plain host Rust, and compares the two.

use std::fmt::Debug;

use kernite::prelude::*;
use kernite::{DeviceKind, Result};

use crate::{catch_panic, fault_of, on_every_device};

// The inputs come from a buffer, so that nothing folds at compile time.
#[kernel(exact)]
fn map<I: DeviceCopy, O: DeviceCopy, F: Fn(I) -> O>(
    function: F,
    inputs: &[I],
    outputs: Disjoint<Option<O>>,
) {
    for (i, output) in outputs {
        *output = Some(function(inputs[i]));
    }
}

/// A function that both a kernel and the host can call.
pub trait Case<I, O>: Fn(I) -> O + Copy + Send + Sync + 'static {}

impl<I, O, F: Fn(I) -> O + Copy + Send + Sync + 'static> Case<I, O> for F {}

/// Applies `function` to each of `inputs` in an `exact` kernel, one thread for each.
pub fn map_on<I: DeviceCopy, O: DeviceCopy>(
    device: &Device,
    inputs: &[I],
    function: impl Case<I, O>,
) -> Result<Vec<O>> {
    let mut outputs = device.upload(&vec![None; inputs.len()])?;
    let grid = Grid::cover(inputs.len());
    map::launch(device, grid, function, &device.upload(inputs)?, &mut outputs)?;
    Ok(outputs.to_vec()?.into_iter().map(|output| output.expect("an unwritten output")).collect())
}

/// Asserts that `function` gives the host's result for each of `inputs`, on every device.
#[track_caller]
pub fn conforms<I: DeviceCopy + Debug, O: DeviceCopy + Debug>(
    inputs: impl IntoIterator<Item = I>,
    function: impl Case<I, O>,
) {
    let inputs = Vec::from_iter(inputs);
    assert!(!inputs.is_empty());
    on_every_device(|device| {
        for (&input, output) in inputs.iter().zip(map_on(device, &inputs, function)?) {
            // `Debug` tells all floats apart, zeros too, and makes all NaNs equal.
            assert_eq!(format!("{output:?}"), format!("{:?}", function(input)), "for {input:?}");
        }
        Ok(())
    });
}

/// Like [`conforms`], but where the host panics the kernel must fault, with its line and message.
#[track_caller]
pub fn panics_alike<I: DeviceCopy + Debug, O: DeviceCopy + Debug>(
    inputs: impl IntoIterator<Item = I>,
    function: impl Case<I, O>,
) {
    let (mut returning, mut panicking) = (Vec::new(), Vec::new());
    for input in inputs {
        match catch_panic(|| function(input)) {
            Ok(_) => returning.push(input),
            Err(panic) => panicking.push((input, panic)),
        }
    }
    conforms(returning, function);
    on_every_device(|device| {
        for (input, panic) in &panicking {
            eprintln!("for {input:?}, where the host has {panic:?}");
            let fault = fault_of(device, map_on(device, &[*input], function).map(drop));
            assert_message_matches(device, fault.message(), &panic.message);
            // Where the host names a line of the standard library, a GPU may name the caller's.
            if !panic.file.contains("/library/core/") {
                assert_eq!((fault.file(), fault.line()), (&*panic.file, panic.line));
            }
        }
        Ok(())
    });
}

/// Asserts that `reported` is the `host`'s message, but for the values that a GPU leaves as `{}`.
#[track_caller]
pub fn assert_message_matches(device: &Device, reported: &str, host: &str) {
    if device.kind() == DeviceKind::Cpu {
        return assert_eq!(reported, host);
    }
    // `core` words these by the values, which a GPU does not report.
    if reported.starts_with("range out of bounds") {
        let wordings = ["out of range", "byte index", "but ends at"];
        return assert!(wordings.iter().any(|it| host.contains(it)), "{host}");
    }
    assert!(reported.contains(char::is_alphabetic), "`{reported}` says nothing of `{host}`");
    let mut rest = host;
    for literal in reported.split("{}") {
        let Some((_, after)) = rest.split_once(literal) else {
            panic!("`{reported}` does not match `{host}`");
        };
        rest = after;
    }
}
