//! Everyday kernels in safe Rust, each with a twin of the same algorithm and launch shape.

mod arithmetic;
mod collectives;
mod grids;
mod streaming;

use anyhow::{Result, ensure};
use kernite::prelude::*;
use kernite::{Dim3, Pod};

use crate::timing::{Bench, Case};
use crate::twin::Twins;

pub fn run(bench: &Bench) -> Result<()> {
    let suite = &Suite {
        bench,
        device: &bench.device,
        twins: bench.twins(include_str!("../../twins/suite.cu"))?,
    };
    streaming::run(suite)?;
    collectives::run(suite)?;
    grids::run(suite)?;
    arithmetic::run(suite)
}

struct Suite<'a> {
    bench: &'a Bench,
    device: &'a Device,
    twins: Option<Twins>,
}

/// A kernel with one output. Its twin takes `size`, the inputs' addresses and then the output's.
struct Job<'a, T> {
    name: &'a str,
    shape: (Dim3, Dim3),
    size: usize,
    inputs: &'a [usize],
    /// The length of the output, and what fills it before a check.
    output: (usize, T),
    bytes: Option<usize>,
    /// The right value of an element of the output, and how far off it may be.
    expected: &'a dyn Fn(usize) -> (f64, f64),
}

impl Suite<'_> {
    /// The most elements of an output that are checked, at even steps that include the last.
    const CHECKED: usize = 3001;

    fn random(&self, len: usize, range: std::ops::Range<f32>) -> Result<(Vec<f32>, Buffer<f32>)> {
        let values = Vec::from_iter(
            (0..len).map(|_| range.start + fastrand::f32() * (range.end - range.start)),
        );
        let buffer = self.device.upload(&values)?;
        Ok((values, buffer))
    }

    /// # Safety
    ///
    /// The twin must stay within the job's buffers.
    unsafe fn compare<T: DeviceCopy + Pod + Into<f64>>(
        &self,
        Job { name, shape, size, inputs, output: (len, initial), bytes, expected }: Job<T>,
        launch: impl Fn(Grid, &mut Buffer<T>) -> kernite::Result<()>,
    ) -> Result<()> {
        let mut output = self.device.zeroed(len)?;
        let arguments = [&[size], inputs, &[output.as_ptr().addr()]].concat();
        // SAFETY: the caller vouches for the twin, and the output outlives the closure.
        let twin =
            self.twins.as_ref().map(|twins| unsafe { twins.launcher(name, shape, arguments) });
        let check = |got: &[T]| {
            for (i, &got) in got.iter().enumerate().rev().step_by((len / Self::CHECKED) | 1) {
                let (got, (value, tolerance)) = (got.into(), expected(i));
                ensure!((got - value).abs() <= tolerance, "element {i} is {got}, not {value}");
            }
            Ok(())
        };
        let case = Case { name: name.into(), bytes, output: &mut output, initial, check: &check };
        self.bench.compare(
            case,
            |output| launch(Grid::new(shape.0, shape.1), output),
            twin.transpose()?,
        )
    }
}

fn address<T>(buffer: &Buffer<T>) -> usize {
    buffer.as_ptr().addr()
}
