//! Kernels in which a block's threads combine their values.

use std::array;

use anyhow::Result;
use kernite::prelude::*;

use super::{Job, Suite, address};

const THREADS: usize = 256;
/// Enough blocks to fill a large GPU a few times, for the kernels that loop over their input.
const BLOCKS: usize = 2048;
const SCANNED: usize = 4 * THREADS;
const ROW_PACKETS: usize = 4 * THREADS;

#[kernel(block = THREADS)]
fn sum(values: &[Packet<f32, 4>], total: &[AtomicF32]) {
    let (mut own, mut i) = (0.0, thread::global_index());
    while let Some(packet) = values.get(i) {
        own += packet.iter().sum::<f32>();
        i += grid::threads();
    }
    let own = block::reduce(own, |a, b| a + b);
    if thread::rank() == 0 {
        total[0].fetch_add(own, Ordering::Relaxed);
    }
}

/// The running sums within each block's run of the input.
#[kernel(block = THREADS)]
fn scan(values: &[Packet<u32, 4>], sums: &[Slot<Packet<u32, 4>>]) {
    let own = values[thread::global_index()];
    let mut sum = block::exclusive_scan(own.iter().sum(), 0, |a, b| a + b);
    sums[thread::global_index()].set(Packet(own.map(|value| {
        sum += value;
        sum
    })));
}

#[kernel(block = THREADS)]
fn histogram(bytes: &[Packet<u32, 4>], counts: &[AtomicU32]) {
    let (own, bin) = (shared!([AtomicU32; THREADS]), thread::rank());
    own[bin].store(0, Ordering::Relaxed);
    block::sync();
    let mut i = thread::global_index();
    while let Some(packet) = bytes.get(i) {
        for byte in packet.map(u32::to_le_bytes).as_flattened() {
            own[usize::from(*byte)].fetch_add(1, Ordering::Relaxed);
        }
        i += grid::threads();
    }
    block::sync();
    counts[bin].fetch_add(own[bin].load(Ordering::Relaxed), Ordering::Relaxed);
}

#[kernel(block = THREADS)]
fn softmax(rows: &[[Packet<f32, 4>; ROW_PACKETS]], results: &[Slot<Packet<f32, 4>>]) {
    let (row, result) =
        (&rows[block::index().x], &results.as_chunks::<ROW_PACKETS>().0[block::index().x]);
    let own: [_; 4] = array::from_fn(|n| *row[n * THREADS + thread::rank()]);
    let most = block::reduce(own.as_flattened().iter().copied().fold(f32::MIN, f32::max), f32::max);
    let powers = own.map(|packet| packet.map(|value| (value - most).exp()));
    let scale = 1.0 / block::reduce(powers.as_flattened().iter().sum::<f32>(), |a, b| a + b);
    for (n, packet) in powers.into_iter().enumerate() {
        result[n * THREADS + thread::rank()].set(Packet(packet.map(|power| power * scale)));
    }
}

pub fn run(suite: &Suite) -> Result<()> {
    let (device, len) = (suite.device, suite.bench.size(1 << 27));
    let blocks = |count: usize| (count.into(), THREADS.into());
    let (floats, float_buffer) = suite.random(len, 0.0..4.0)?;
    let words = Vec::from_iter((0..len).map(|_| fastrand::u32(..)));
    let (word_buffer, small) = (
        device.upload(&words)?,
        device.upload(&Vec::from_iter(words.iter().map(|word| word >> 16)))?,
    );
    let (float_packets, word_packets, small_packets) =
        (float_buffer.cast()?, word_buffer.cast()?, small.cast()?);

    let total: f64 = floats.iter().map(|&value| f64::from(value)).sum();
    let job = Job {
        name: "sum",
        shape: blocks(suite.bench.size(BLOCKS)),
        size: len / 4,
        inputs: &[address(&float_buffer)],
        output: (1, 0.0),
        bytes: Some(4 * len),
        expected: &|_| (total, 1e-5 * total),
    };
    // SAFETY: the input has this many packets.
    unsafe { suite.compare(job, |grid, total| sum::launch(device, grid, &float_packets, total))? };

    let job = Job {
        name: "scan",
        shape: blocks(len / SCANNED),
        size: len / 4,
        inputs: &[address(&small)],
        output: (len, u32::MAX),
        bytes: Some(8 * len),
        expected: &|i| {
            (words[i - i % SCANNED..=i].iter().map(|word| f64::from(word >> 16)).sum(), 0.0)
        },
    };
    // SAFETY: both buffers have a packet for each thread.
    unsafe {
        suite.compare(job, |grid, sums| {
            scan::launch(device, grid, &small_packets, &mut sums.cast_mut()?)
        })?
    };

    let mut counts = [0.0; THREADS];
    words
        .iter()
        .flat_map(|word| word.to_le_bytes())
        .for_each(|byte| counts[usize::from(byte)] += 1.0);
    let job = Job {
        name: "histogram",
        shape: blocks(suite.bench.size(BLOCKS)),
        size: len / 4,
        inputs: &[address(&word_buffer)],
        output: (THREADS, 0_u32),
        bytes: Some(4 * len),
        expected: &|bin| (counts[bin], 0.0),
    };
    // SAFETY: the input has this many packets, and there is a count for each byte.
    unsafe {
        suite.compare(job, |grid, counts| histogram::launch(device, grid, &word_packets, counts))?
    };

    let (width, rows) = (4 * ROW_PACKETS, float_packets.chunks()?);
    let power = |value: &f32| f64::from(*value).exp();
    let job = Job {
        name: "softmax",
        shape: blocks(len / width),
        size: len / width,
        inputs: &[address(&float_buffer)],
        output: (len, f32::NAN),
        bytes: Some(8 * len),
        expected: &|i| {
            (
                power(&floats[i]) / floats[i - i % width..][..width].iter().map(power).sum::<f64>(),
                1e-8,
            )
        },
    };
    // SAFETY: both buffers have a row for each block.
    unsafe {
        suite.compare(job, |grid, results| {
            softmax::launch(device, grid, &rows, &mut results.cast_mut()?)
        })
    }
}
