//! The Voigt profile of spectral lines in `f64`, by Simpson's rule on panels that adapt.

use std::f64::consts::FRAC_1_PI;

use crate::prelude::*;

const DEPTH: usize = 16;

#[derive(Clone, Copy, Default)]
struct Panel {
    start: f64,
    width: f64,
    /// At its start, its middle and its end.
    values: [f64; 3],
}

impl Panel {
    fn area(&self) -> f64 {
        let [first, middle, last] = self.values;
        self.width * (1.0 / 6.0) * (first + 4.0 * middle + last)
    }

    fn halves(&self, function: impl Fn(f64) -> f64) -> [Self; 2] {
        let ([first, middle, last], width) = (self.values, 0.5 * self.width);
        let half = |start: f64, first, last| Self {
            start,
            width,
            values: [first, function(start + 0.5 * width), last],
        };
        [half(self.start, first, middle), half(self.start + width, middle, last)]
    }
}

/// The `tolerance` is for each unit of width.
fn integrate(function: impl Fn(f64) -> f64, start: f64, width: f64, tolerance: f64) -> f64 {
    let values = [0.0, 0.5, 1.0].map(|share| function(start + share * width));
    let mut panel = Panel { start, width, values };
    let (mut waiting, mut len, mut sum) = ([Panel::default(); DEPTH], 0, 0.0);
    loop {
        let [left, right] = panel.halves(&function);
        let finer = left.area() + right.area();
        let error = (finer - panel.area()) * (1.0 / 15.0);
        if error.abs() > tolerance * panel.width && len < DEPTH {
            waiting[len] = right;
            len += 1;
            panel = left;
            continue;
        }
        sum += finer + error;
        if len == 0 {
            return sum;
        }
        len -= 1;
        panel = waiting[len];
    }
}

fn voigt([offset, damping]: [f64; 2], tolerance: f64) -> f64 {
    let integrand = |t: f64| (-t * t).exp() / ((offset - t).powi(2) + damping * damping);
    damping * FRAC_1_PI * integrate(integrand, -6.0, 12.0, tolerance)
}

#[kernel(block = 128)]
fn quadrature(lines: &[[f64; 2]], tolerance: f64, profiles: Disjoint<f64>) {
    for (i, profile) in profiles {
        *profile = voigt(lines[i], tolerance);
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let (n, tolerance) = (trial.size(1 << 18), 1e-7);
    let lines = trial.random(n, |rng| [3.0 * rng.f64(), 0.1 + rng.f64()])?;
    trial.compare(Job {
        shape: Shape::cover(n, 128),
        output: (n, f64::NAN),
        ours: &|device, grid, to| quadrature::launch(device, grid, &lines.buffer, tolerance, to),
        twin: &[&lines, &tolerance, &n],
        expected: &|i| voigt(lines[i], tolerance),
        agreement: within(1e-6),
    })
}
