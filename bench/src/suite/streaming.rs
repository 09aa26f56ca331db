//! Kernels in which each thread works alone.

use anyhow::Result;
use kernite::prelude::*;

use super::{Job, Suite, address};

const THREADS: usize = 256;
const RATE: f32 = 0.02;
const VOLATILITY: f32 = 0.3;

#[kernel]
fn saxpy(a: f32, x: &[f32], y: Disjoint<f32>) {
    for (i, y) in y {
        *y += a * x[i];
    }
}

#[kernel(block = THREADS)]
fn spmv(starts: &[u32], columns: &[u32], values: &[f32], x: &[f32], y: Disjoint<f32>) {
    for (row, y) in y {
        let entries = starts[row] as usize..starts[row + 1] as usize;
        let entries = columns[entries.clone()].iter().zip(&values[entries]);
        *y = entries.map(|(&column, value)| value * x[column as usize]).sum();
    }
}

#[kernel(block = THREADS)]
fn black_scholes(spots: &[f32], strikes: &[f32], years: &[f32], calls: Disjoint<f32>) {
    for (i, call) in calls {
        *call = call_price(spots[i], strikes[i], years[i]);
    }
}

fn call_price(spot: f32, strike: f32, years: f32) -> f32 {
    let spread = VOLATILITY * years.sqrt();
    let upper = ((spot / strike).ln() + (RATE + 0.5 * VOLATILITY * VOLATILITY) * years) / spread;
    spot * normal_below(upper) - strike * (-RATE * years).exp() * normal_below(upper - spread)
}

/// Abramowitz and Stegun's formula 26.2.17.
fn normal_below(x: f32) -> f32 {
    let t = 1.0 / (1.0 + 0.231_641_9 * x.abs());
    let series = t
        * (0.319_381_53
            + t * (-0.356_563_78 + t * (1.781_477_9 + t * (-1.821_255_9 + t * 1.330_274_5))));
    let tail = 0.398_942_3 * (-0.5 * x * x).exp() * series;
    if x > 0.0 { 1.0 - tail } else { tail }
}

pub fn run(suite: &Suite) -> Result<()> {
    let (device, one_each) = (suite.device, |len: usize| ((len / THREADS).into(), THREADS.into()));

    let len = suite.bench.size(1 << 26);
    let (host, x) = suite.random(len, -1.0..1.0)?;
    let job = Job {
        name: "saxpy",
        shape: one_each(len),
        size: len,
        inputs: &[address(&x)],
        output: (len, 1.0),
        bytes: Some(12 * len),
        expected: &|i| (1.0 + 2.0 * f64::from(host[i]), 1e-6),
    };
    // SAFETY: both buffers have this length.
    unsafe { suite.compare(job, |grid, y| saxpy::launch(device, grid, 2.0, &x, y))? };

    let rows = suite.bench.size(1 << 22);
    let (mut starts, mut columns) = (vec![0], Vec::new());
    for row in 0..rows {
        columns.extend(
            (0..fastrand::usize(4..=12)).map(|_| ((row + fastrand::usize(..512)) % rows) as u32),
        );
        starts.push(columns.len() as u32);
    }
    let ((entries, values), (host, x)) =
        (suite.random(columns.len(), -1.0..1.0)?, suite.random(rows, -1.0..1.0)?);
    let matrix = (device.upload(&starts)?, device.upload(&columns)?);
    let product = |at: u32| f64::from(entries[at as usize] * host[columns[at as usize] as usize]);
    let job = Job {
        name: "spmv",
        shape: one_each(rows),
        size: rows,
        inputs: &[address(&matrix.0), address(&matrix.1), address(&values), address(&x)],
        output: (rows, f32::NAN),
        bytes: Some(8 * columns.len() + 12 * rows),
        expected: &|row| ((starts[row]..starts[row + 1]).map(product).sum(), 1e-5),
    };
    // SAFETY: every start and every column is in range.
    unsafe {
        suite.compare(job, |grid, y| {
            spmv::launch(device, grid, &matrix.0, &matrix.1, &values, &x, y)
        })?
    };

    let len = suite.bench.size(1 << 25);
    let (spots, strikes, years) = (
        suite.random(len, 5.0..30.0)?,
        suite.random(len, 1.0..99.0)?,
        suite.random(len, 0.25..10.0)?,
    );
    let job = Job {
        name: "black_scholes",
        shape: one_each(len),
        size: len,
        inputs: &[&spots.1, &strikes.1, &years.1].map(address),
        output: (len, f32::NAN),
        bytes: Some(16 * len),
        expected: &|i| (call_price(spots.0[i], strikes.0[i], years.0[i]).into(), 1e-4),
    };
    // SAFETY: all four buffers have this length.
    unsafe {
        suite.compare(job, |grid, calls| {
            black_scholes::launch(device, grid, &spots.1, &strikes.1, &years.1, calls)
        })
    }
}
