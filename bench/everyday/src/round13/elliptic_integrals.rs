//! Legendre's elliptic integrals of the first and second kinds in `f64`, by Carlson's duplication.

use std::f64::consts::PI;

use glam::DVec3;

use crate::prelude::*;

/// The series leave an error of about this to the sixth power.
const SPREAD: f64 = 0.002;

fn shift(roots: DVec3) -> f64 {
    roots.x * (roots.y + roots.z) + roots.y * roots.z
}

fn carlson_f(mut arguments: DVec3) -> f64 {
    loop {
        let mean = arguments.element_sum() / 3.0;
        if (mean - arguments).abs().max_element() < SPREAD * mean {
            let DVec3 { x, y, z } = (mean - arguments) * mean.recip();
            let (e2, e3) = (x * y - z * z, x * y * z);
            let series = 1.0 + e2 * (1.0 / 24.0 * e2 - 3.0 / 44.0 * e3 - 0.1) + 1.0 / 14.0 * e3;
            return series / mean.sqrt();
        }
        arguments = 0.25 * (arguments + shift(arguments.map(f64::sqrt)));
    }
}

fn carlson_d(mut arguments: DVec3) -> f64 {
    let (mut sum, mut scale) = (0.0, 1.0);
    loop {
        let mean = 0.2 * (arguments.x + arguments.y + 3.0 * arguments.z);
        if (mean - arguments).abs().max_element() < SPREAD * mean {
            let DVec3 { x, y, z } = (mean - arguments) * mean.recip();
            let (xy, zz) = (x * y, z * z);
            let (e2, e3) = (xy - 6.0 * zz, (3.0 * xy - 8.0 * zz) * z);
            let series = 1.0
                + e2 * (9.0 / 88.0 * e2 - 9.0 / 52.0 * e3 - 3.0 / 14.0)
                + 1.0 / 6.0 * e3
                + zz * (3.0 / 26.0 * xy * z - 9.0 / 22.0 * (xy - zz));
            return 3.0 * sum + scale * series / (mean * mean.sqrt());
        }
        let roots = arguments.map(f64::sqrt);
        let shifted = arguments + shift(roots);
        sum += scale / (roots.z * shifted.z);
        scale *= 0.25;
        arguments = 0.25 * shifted;
    }
}

/// Over a quarter turn, by the arithmetic-geometric mean.
fn complete(parameter: f64) -> [f64; 2] {
    let (mut a, mut b) = (1.0, (1.0 - parameter).sqrt());
    let (mut deficit, mut weight) = (0.5 * parameter, 0.25);
    while a - b > 1e-9 {
        deficit += weight * (a - b) * (a - b);
        weight *= 2.0;
        (a, b) = (0.5 * (a + b), (a * b).sqrt());
    }
    let first = PI / (a + b);
    [first, first * (1.0 - deficit)]
}

/// The parameter is at least zero and less than one.
fn incomplete(amplitude: f64, parameter: f64) -> [f64; 2] {
    if parameter == 0.0 {
        return [amplitude; 2];
    }
    let half_turns = (amplitude / PI).round();
    let (sine, cosine) = (amplitude - half_turns * PI).sin_cos();
    let dip = parameter * sine * sine;
    let arguments = DVec3::new(cosine * cosine, 1.0 - dip, 1.0);
    let first = sine * carlson_f(arguments);
    let second = first - dip * sine * carlson_d(arguments) / 3.0;
    if half_turns == 0.0 {
        return [first, second];
    }
    let whole = complete(parameter).map(|it| 2.0 * half_turns * it);
    [first + whole[0], second + whole[1]]
}

#[kernel(block = 128)]
fn elliptic_integrals(amplitudes: &[f64], parameters: &[f64], integrals: Disjoint<[f64; 2]>) {
    for (i, both) in integrals {
        *both = incomplete(amplitudes[i], parameters[i]);
    }
}

fn by_simpson(amplitude: f64, parameter: f64) -> [f64; 2] {
    let (panels, mut sums) = (2000, [0.0; 2]);
    let step = amplitude / f64::from(panels);
    for k in 0..=panels {
        let weight = if k % panels == 0 { 1 } else { 2 + k % 2 * 2 };
        let root = (1.0 - parameter * (step * f64::from(k)).sin().powi(2)).sqrt();
        sums = [sums[0] + f64::from(weight) / root, sums[1] + f64::from(weight) * root];
    }
    sums.map(|it| it * step / 3.0)
}

pub fn run(trial: &Trial) -> Outcome {
    let n = trial.size(6 << 20);
    let amplitudes = trial.random(n, |rng| 6.0 * rng.f64() - 3.0)?;
    let parameters = trial.random(n, |rng| (rng.f64() - 0.05).max(0.0))?;
    trial.compare(Job {
        shape: Shape::cover(n, 128),
        output: (n, [f64::NAN; 2]),
        ours: &|device, grid, to| {
            elliptic_integrals::launch(device, grid, &amplitudes.buffer, &parameters.buffer, to)
        },
        twin: &[&amplitudes, &parameters, &n],
        expected: &|i| by_simpson(amplitudes[i], parameters[i]),
        agreement: within(1e-9),
    })
}
