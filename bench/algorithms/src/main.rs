//! Checks and times `kernite::algorithms` beside CUB and cuRAND, at 2²⁸ and 2¹⁶ elements.
//!
//! `cargo run --release -p kernite-bench-algorithms --features all [ROW…]`
//!
//! Without a card it checks small inputs, and without nvcc it times Kernite alone. CUB's scratch
//! memory is allocated ahead, while Kernite's times include taking its own from the queue.

mod cub;
mod normal;
mod rows;

use std::time::Duration;

use anyhow::{Result, ensure};
use kernite::prelude::*;
use kernite::{DeviceKind, Stream};

use self::cub::Cub;

embed_kernels!();

/// The buffers of a row, as words. A row casts those that hold something else.
type Buffers = [Buffer<u32>];

/// One algorithm at one size.
struct Row {
    /// The first contents of each buffer.
    buffers: Vec<Vec<u32>>,
    /// The buffers that hold a result, and how each must begin.
    expected: Vec<(usize, Vec<u32>)>,
    /// Whether the results replace the inputs. CUB then has a spare after them for each.
    is_in_place: bool,
    ours: fn(&Stream, &mut Buffers) -> kernite::Result<()>,
}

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
        for (name, make) in rows::ROWS.iter().filter(|row| is_wanted(row.0)) {
            let (ours, theirs) =
                measure(&stream, cub.as_ref(), name, 1 << power, make(1 << power), samples)?;
            ratios.extend(theirs.map(|theirs| theirs / ours));
            print_row(name, (ours, theirs));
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
    name: &str,
    len: usize,
    row: Row,
    samples: usize,
) -> Result<(f64, Option<f64>)> {
    let upload =
        || row.buffers.iter().map(|it| stream.device().upload(it)).collect::<Result<Vec<_>, _>>();
    let (first, mut buffers) = (upload()?, upload()?);
    let addresses = Vec::from_iter(buffers.iter().map(|it| it.as_ptr().addr()));
    // SAFETY: each row lists its buffers as `cub.cu` takes them, and each use ends with a wait.
    let mut rival =
        cub.map(|cub| unsafe { cub.rival(name, stream, len, &addresses) }).transpose()?;

    let mut times = [Vec::new(), Vec::new()];
    for sample in 0..=samples {
        for side in 0..1 + usize::from(rival.is_some()) {
            if sample == 0 || row.is_in_place {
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
            let shift =
                if rival.is_some_and(|it| it.is_in_spare()) { row.expected.len() } else { 0 };
            for (n, expected) in &row.expected {
                let found = buffers[n + shift].view(..expected.len())?.to_vec()?;
                ensure!(found == *expected, "{}'s {name} is wrong", ["Kernite", "CUB"][side]);
            }
        }
    }
    Ok(medians(times))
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
