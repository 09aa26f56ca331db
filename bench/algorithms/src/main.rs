//! Checks and times `kernite::algorithms` beside CUB and cuRAND, at 2²⁸ and 2¹⁶ elements.
//!
//! `cargo run --release -p kernite-bench-algorithms --features all [ROW…]`
//!
//! Without a card it checks small inputs, and without nvcc it times Kernite alone. CUB's scratch
//! memory is allocated ahead, while Kernite's times include taking its own from the queue.

mod cub;
mod inputs;
mod normal;
mod rows;

use std::time::Duration;

use anyhow::{Result, ensure};
use kernite::prelude::*;
use kernite::{DeviceKind, Stream};

use self::cub::Cub;
use self::rows::{Results, Row};

/// Longer results are compared with CUB's, if it is there, and not with the host's.
const CHECKED_ON_HOST: usize = 1 << 20;

fn is_simulated(device: &Device) -> bool {
    device.name().starts_with("PTX simulator")
}

fn main() -> Result<()> {
    let (device, only) = (Device::best()?, Vec::from_iter(std::env::args().skip(1)));
    let is_small =
        device.kind() == DeviceKind::Cpu || is_simulated(&device) || device.name().contains("CPU");
    let (cub, stream) = (Cub::build(&device)?, device.new_stream()?);
    let is_wanted = |name: &str| only.is_empty() || only.iter().any(|it| it == name);
    println!("{device}");
    for &power in if is_small { &[14][..] } else { &[28, 16] } {
        println!(
            "\n| 2^{power} elements | Kernite, µs | CUB, µs | Against CUB |\n| --- | --- | --- | --- |"
        );
        let samples = if is_small { 1 } else { 9 + (1 << 22 >> power) };
        let mut ratios = Vec::new();
        for row in rows::ROWS.iter().filter(|row| is_wanted(row.name)) {
            let (ours, theirs) = measure(&stream, cub.as_ref(), row, 1 << power, samples)?;
            ratios.extend(theirs.map(|theirs| theirs / ours));
            print_row(row.name, (ours, theirs));
        }
        if !ratios.is_empty() {
            let mean = ratios.iter().product::<f64>().powf(1.0 / ratios.len() as f64);
            println!("| geometric mean | | | {mean:.2}× |");
        }
        if is_wanted("fill_normal") {
            let times = normal::measure(&stream, cub.is_some(), 1 << power, samples)?;
            print_row("fill_normal, beside cuRAND", times);
        }
    }
    Ok(())
}

fn print_row(name: &str, (ours, theirs): (f64, Option<f64>)) {
    let theirs = theirs.map_or("| ".into(), |it| format!("{it:.1} | {:.2}× ", it / ours));
    println!("| {name} | {ours:.1} | {theirs}|");
}

/// Checks both sides, and returns their median times in microseconds.
fn measure(
    stream: &Stream,
    cub: Option<&Cub>,
    row: &Row,
    len: usize,
    samples: usize,
) -> Result<(f64, Option<f64>)> {
    let (device, name) = (stream.device(), row.name);
    let make =
        || (row.buffers)(len).into_iter().map(|it| it.make(device)).collect::<Result<_, _>>();
    let (first, mut buffers): (Vec<_>, Vec<_>) = (make()?, make()?);
    let addresses = Vec::from_iter(buffers.iter().map(|it| it.as_ptr().addr()));
    // SAFETY: each row lists its buffers as `cub.cu` takes them, and each use ends with a wait.
    let mut rival =
        cub.map(|cub| unsafe { cub.rival(name, stream, len, &addresses) }).transpose()?;

    let mut expected = None;
    if len <= CHECKED_ON_HOST || cub.is_none() {
        let inputs = first.iter().map(|it| it.to_vec()).collect::<Result<Vec<_>, _>>()?;
        let results = (row.expected)(&inputs).into_iter().map(|it| device.upload(&it));
        expected = Some(results.collect::<Result<Vec<_>, _>>()?);
    }
    let mut times = [Vec::new(), Vec::new()];
    for sample in 0..=samples {
        for side in (0..1 + usize::from(rival.is_some())).rev() {
            if sample == 0 || matches!(row.results, Results::InPlace(_)) {
                first.iter().zip(&mut buffers).try_for_each(|(from, to)| stream.copy(from, to))?;
            }
            let mut rival = rival.as_mut().filter(|_| side == 1);
            let time = time(stream, || match &mut rival {
                Some(rival) => rival.launch(),
                None => Ok((row.ours)(stream, &mut buffers)?),
            })?;
            if sample > 0 {
                times[side].push(time);
                continue;
            }
            let found = results(row, &buffers, rival.is_some_and(|it| it.is_in_spare()))?;
            let Some(expected) = &expected else {
                expected = Some(found);
                continue;
            };
            for (found, expected) in found.iter().zip(expected) {
                let differ = |a: u32, b| u32::from(a != b);
                let is_right = found.len() == expected.len()
                    && algorithms::zip_reduce(device, found, expected, 0, differ, u32::max)? == 0;
                ensure!(is_right, "{}'s {name} is wrong", ["Kernite", "CUB"][side]);
            }
        }
    }
    Ok(medians(times))
}

/// A copy of each result.
fn results(row: &Row, buffers: &[Buffer<u32>], is_in_spare: bool) -> Result<Vec<Buffer<u32>>> {
    let (Results::Whole(places) | Results::Counted(places) | Results::InPlace(places)) =
        row.results;
    let mut copies = Vec::<Buffer<u32>>::new();
    for place in places {
        let buffer = &buffers[place + if is_in_spare { places.len() } else { 0 }];
        let len = match (row.results, copies.first()) {
            (Results::Counted(_), Some(count)) => count.to_vec()?[0] as usize,
            _ => buffer.len(),
        };
        copies.push(buffer.view(..len)?.to_device(buffer.device())?);
    }
    Ok(copies)
}

/// The time from an idle stream to the end of `work`, which includes the host's calls.
fn time(stream: &Stream, work: impl FnOnce() -> Result<()>) -> Result<Duration> {
    stream.wait()?;
    let start = stream.record()?;
    work()?;
    let time = stream.record()?.duration_since(&start)?;
    stream.wait()?;
    Ok(time)
}

fn medians(times: [Vec<Duration>; 2]) -> (f64, Option<f64>) {
    let [ours, theirs] = times.map(|mut times| {
        times.sort();
        times.get(times.len() / 2).map(|time| time.as_secs_f64() * 1e6)
    });
    (ours.expect("there is a sample"), theirs)
}
