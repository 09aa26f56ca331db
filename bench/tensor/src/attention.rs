//! Attention over random heads, beside the fastest back end of PyTorch's `scaled_dot_product_attention`.

use std::process::Command;

use anyhow::{Context, Result, ensure};
use half::bf16;
use kernite::prelude::*;
use kernite_attention::{HEAD, attention, on_host, tilings};

use crate::numbers::{random, read};
use crate::{SAMPLES, median_microseconds, print_row};

const HEADS: usize = 32;
const LENGTH: usize = 8192;
const BATCH: u32 = 5;

pub fn run(device: &Device) -> Result<()> {
    let (rivals, len) = (time_pytorch()?, HEADS * LENGTH * HEAD);
    let [queries, keys, values] = [(); 3].map(|()| random::<bf16>(device, len, 1.0));
    let (buffers, mut output) = ([queries?, keys?, values?], device.zeroed(len)?);
    let [queries, keys, values] = buffers.each_ref().map(|it| it.matrix(LENGTH, HEAD));
    let inputs = [queries?, keys?, values?];
    for is_causal in [false, true] {
        let mut launch =
            || attention(device, tilings(is_causal), inputs, is_causal, &mut output).map(drop);
        launch()?;
        let times = (0..SAMPLES)
            .map(|_| Ok(device.time(|| (0..BATCH).try_for_each(|_| launch()))? / BATCH));
        let ours = median_microseconds(times.collect::<Result<_>>()?);
        check(&buffers, is_causal, &output)?;

        let rivals = rivals.iter().filter(|it| it.0 == is_causal);
        let (_, back_end, theirs) =
            rivals.min_by(|a, b| a.2.total_cmp(&b.2)).context("PyTorch timed nothing")?;
        let name = format!(
            "{}, beside `{back_end}`",
            if is_causal { "Causal attention" } else { "Attention" }
        );
        let operations = 4 * len * LENGTH / if is_causal { 2 } else { 1 };
        print_row(&name, &format!("{HEADS} × {LENGTH} × {HEAD}"), operations, [ours, *theirs]);
    }
    Ok(())
}

/// Whether each is causal, its back end, and its microseconds.
fn time_pytorch() -> Result<Vec<(bool, String, f64)>> {
    let sizes = [HEADS, LENGTH, HEAD, BATCH as usize, SAMPLES].map(|it| it.to_string());
    let output =
        Command::new("python3").args(["-c", include_str!("../sdpa.py")]).args(sizes).output()?;
    ensure!(output.status.success(), "PyTorch failed: {}", String::from_utf8_lossy(&output.stderr));
    let parse = |line: &str| {
        let mut words = line.split(' ');
        Some((words.next()?.parse().ok()?, words.next()?.into(), words.next()?.parse().ok()?))
    };
    String::from_utf8(output.stdout)?
        .lines()
        .map(parse)
        .collect::<Option<_>>()
        .context("a line is no time")
}

/// Compares a row of each head with the host's.
fn check(inputs: &[Buffer<bf16>; 3], is_causal: bool, output: &Buffer<bf16>) -> Result<()> {
    for head in 0..HEADS {
        let (start, row) = (head * LENGTH * HEAD, head * (LENGTH - 1) / (HEADS - 1));
        let (own, seen) = (start + row * HEAD, HEAD * if is_causal { row + 1 } else { LENGTH });
        let expected = on_host(
            &read(&inputs[0], own, HEAD)?,
            &read(&inputs[1], start, seen)?,
            &read(&inputs[2], start, seen)?,
        );
        let bound = 0.02 * expected.iter().map(|it| it.abs()).fold(0.0, f64::max);
        let is_near =
            read(output, own, HEAD)?.iter().zip(expected).all(|(a, b)| (a - b).abs() <= bound);
        ensure!(is_near, "row {row} of head {head} differs from the host's");
    }
    Ok(())
}
