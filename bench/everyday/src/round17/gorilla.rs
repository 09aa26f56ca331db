//! The least value, the greatest and the integral of each chunk of a time series, which is packed
//! in Gorilla's way: as changes of the interval, and as the bits in which each value is new.

use crate::prelude::*;

const SAMPLES: usize = 120;
/// The bits of a change of the interval, by the number of ones before it.
const CHANGE_BITS: [u32; 4] = [0, 7, 12, 20];

/// Reads from the lowest bit up.
struct Reader<'a> {
    words: &'a [u64],
    position: usize,
}

impl Reader<'_> {
    /// From 1 to 64 bits.
    fn bits(&mut self, count: u32) -> u64 {
        let (word, offset) = (self.position / 64, (self.position % 64) as u32);
        let mut bits = self.words[word] >> offset;
        if offset + count > 64 {
            bits |= self.words[word + 1] << (64 - offset);
        }
        self.position += count as usize;
        bits & (u64::MAX >> (64 - count))
    }

    fn flag(&mut self) -> bool {
        self.bits(1) == 1
    }
}

fn decode(words: &[u64]) -> impl Iterator<Item = (i32, f64)> {
    let mut reader = Reader { words, position: 0 };
    let (mut interval, mut value, mut shift, mut width) = (0, 0, 0, 64);
    (0..SAMPLES).map(move |_| {
        let ones = (0..3).take_while(|_| reader.flag()).count();
        if ones > 0 {
            let count = CHANGE_BITS[ones];
            interval += reader.bits(count) as i32 - (1 << (count - 1));
        }
        if reader.flag() {
            if reader.flag() {
                shift = reader.bits(6) as u32;
                width = reader.bits(6) as u32 + 1;
            }
            value ^= reader.bits(width) << shift;
        }
        (interval, f64::from_bits(value))
    })
}

/// A sample is the milliseconds since the one before, and a value.
fn summarise(samples: impl Iterator<Item = (i32, f64)>) -> [f64; 3] {
    let nothing = [f64::INFINITY, f64::NEG_INFINITY, 0.0];
    samples.fold(nothing, |[least, greatest, integral], (interval, value)| {
        [least.min(value), greatest.max(value), integral + f64::from(interval) * value]
    })
}

#[kernel(block = 128)]
fn gorilla(words: &[u64], starts: &[u32], summaries: Disjoint<[f64; 3]>) {
    for (chunk, summary) in summaries {
        *summary = summarise(decode(&words[starts[chunk] as usize..starts[chunk + 1] as usize]));
    }
}

fn encode(samples: impl Iterator<Item = (i32, f64)>) -> Vec<u64> {
    let (mut words, mut pending, mut held) = (Vec::new(), 0_u128, 0);
    let mut put = |bits: u64, count: u32| {
        (pending, held) = (pending | (u128::from(bits) << held), held + count);
        if held >= 64 {
            words.push(pending as u64);
            (pending, held) = (pending >> 64, held - 64);
        }
    };
    let (mut last_interval, mut last_value, mut window) = (0, 0, 0_u64);
    for (interval, value) in samples {
        let (change, flips) = (interval - last_interval, value.to_bits() ^ last_value);
        let ones = CHANGE_BITS.iter().take_while(|&&bits| 2 * change.abs() >= 1 << bits).count();
        put((1 << ones) - 1, (ones as u32 + 1).min(3));
        put((change + (1 << CHANGE_BITS[ones]) / 2) as u64, CHANGE_BITS[ones]);
        put((flips != 0).into(), 1);
        if flips != 0 {
            put((flips & !window != 0).into(), 1);
            if flips & !window != 0 {
                window = (u64::MAX >> flips.leading_zeros()) & (u64::MAX << flips.trailing_zeros());
                put(window.trailing_zeros().into(), 6);
                put((window.count_ones() - 1).into(), 6);
            }
            put(flips >> window.trailing_zeros(), window.count_ones());
        }
        (last_interval, last_value) = (interval, value.to_bits());
    }
    words.push(pending as u64);
    words
}

/// A gauge that is read every 15 seconds, sometimes late.
fn gauge(chunk: usize) -> impl Iterator<Item = (i32, f64)> {
    let mut rng = Rng::with_seed(chunk as u64);
    let (unit, activity) = ([1.0, 0.25, 0.01][rng.usize(..3)], rng.f32());
    let mut level = rng.i32(5000..50_000);
    (0..SAMPLES).map(move |_| {
        level += if rng.f32() < activity { rng.i32(-40..=40) } else { 0 };
        let delay = if rng.u8(..8) == 0 { rng.i32(0..100) } else { 0 };
        (15_000 + delay, f64::from(level) * unit)
    })
}

pub fn run(trial: &Trial) -> Outcome {
    let n = trial.size(1 << 18);
    let (words, starts) = trial.upload_lists(&trial.draw(n, |_, chunk| encode(gauge(chunk))))?;
    trial.compare(Job {
        shape: Shape::cover(n, 128),
        output: (n, [f64::NAN; 3]),
        ours: &|device, grid, to| gorilla::launch(device, grid, &words.buffer, &starts.buffer, to),
        twin: &[&words, &starts, &n],
        expected: &|chunk| summarise(gauge(chunk)),
        agreement: within(1e-13),
    })
}
