//! Fourier transforms of radix two in shared memory, with a block for each signal.

use std::f64::consts::TAU;
use std::ops::{Add, Mul, Sub};

use bytemuck::{Pod, Zeroable};

use crate::prelude::*;

const THREADS: usize = 256;
const LEN: usize = 1024;

#[derive(Clone, Copy, Debug, DeviceCopy, PartialEq, Pod, Zeroable)]
#[repr(C, align(8))]
struct Complex {
    re: f32,
    im: f32,
}

impl Add for Complex {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { re: self.re + other.re, im: self.im + other.im }
    }
}

impl Sub for Complex {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self { re: self.re - other.re, im: self.im - other.im }
    }
}

impl Mul for Complex {
    type Output = Self;

    fn mul(self, Self { re, im }: Self) -> Self {
        Self { re: self.re * re - self.im * im, im: self.re * im + self.im * re }
    }
}

#[kernel(block = THREADS)]
fn fft(signals: &[Complex], twiddles: &[Complex], spectra: &[Slot<Complex>]) {
    let staged = shared!([Slot<Complex>; LEN]);
    let (own, start) = (thread::index().x, block::index().x * LEN);
    for (i, &value) in signals[start..start + LEN].iter().enumerate().skip(own).step_by(THREADS) {
        staged[i.reverse_bits() >> (usize::BITS - LEN.ilog2())].set(value);
    }
    block::sync();
    let mut half = 1;
    while half < LEN {
        for pair in (own..LEN / 2).step_by(THREADS) {
            let k = pair % half;
            let low = 2 * pair - k;
            let even = staged[low].get();
            let odd = staged[low + half].get() * twiddles[k * (LEN / 2 / half)];
            staged[low].set(even + odd);
            staged[low + half].set(even - odd);
        }
        block::sync();
        half *= 2;
    }
    for (to, from) in spectra[start..].iter().zip(staged).skip(own).step_by(THREADS) {
        to.set(from.get());
    }
}

impl Value for Complex {
    fn agrees(self, expected: Self, tolerance: f64) -> bool {
        [self.re, self.im].agrees([expected.re, expected.im], tolerance)
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let n = trial.size(1 << 14);
    let draw = |rng: &mut Rng| Complex { re: rng.between(-1.0, 1.0), im: rng.between(-1.0, 1.0) };
    let signals = trial.random(n * LEN, draw)?;
    let angles = (0..LEN).map(|k| -TAU * k as f64 / LEN as f64);
    let twiddles = angles.map(|angle| Complex { re: angle.cos() as f32, im: angle.sin() as f32 });
    let twiddles = trial.upload(twiddles.collect())?;
    trial.compare(Job {
        shape: Shape::new(n, THREADS),
        output: (n * LEN, Complex { re: f32::NAN, im: f32::NAN }),
        ours: &|device, grid, to| fft::launch(device, grid, &signals.buffer, &twiddles.buffer, to),
        twin: &[&signals, &twiddles],
        expected: &|i| {
            let terms = (0..LEN).map(|t| signals[i - i % LEN + t] * twiddles[i * t % LEN]);
            terms.fold(Complex::zeroed(), Complex::add)
        },
        agreement: within(2e-4),
    })
}
