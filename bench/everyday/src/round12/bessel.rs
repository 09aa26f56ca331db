//! Bessel functions of the first kind in `f64`, by a series, a recurrence or an asymptotic expansion.

use std::f64::consts::{FRAC_2_PI, PI};

use crate::prelude::*;

const NEGLIGIBLE: f64 = 1e-16;
const MOST_TERMS: u32 = 50;

fn power_series(order: u32, x: f64) -> f64 {
    let half = 0.5 * x;
    let mut term: f64 = (1..=order).map(|k| half / f64::from(k)).product();
    let mut sum = term;
    for k in 1..MOST_TERMS {
        term *= -half * half / f64::from(k * (k + order));
        sum += term;
        if term.abs() <= NEGLIGIBLE * sum.abs() {
            break;
        }
    }
    sum
}

fn hankel_expansion(order: u32, x: f64) -> f64 {
    let square = f64::from(4 * order * order);
    let (mut term, mut p, mut q) = (1.0, 1.0, 0.0);
    for k in 1..MOST_TERMS {
        term *= (square - f64::from((2 * k - 1).pow(2))) / (f64::from(8 * k) * x);
        match k % 4 {
            0 => p += term,
            1 => q += term,
            2 => p -= term,
            _ => q -= term,
        }
        if term.abs() <= NEGLIGIBLE {
            break;
        }
    }
    let (sin, cos) = (x - (0.5 * f64::from(order) + 0.25) * PI).sin_cos();
    (FRAC_2_PI / x).sqrt() * (p * cos - q * sin)
}

/// The recurrence is stable only downwards, so it starts from a guess at a far higher order.
fn miller_recurrence(order: u32, x: f64) -> f64 {
    let turning_point = x.max(order.into());
    let start = (turning_point + (40.0 * turning_point).sqrt()) as u32 + 10;
    let (mut above, mut value, mut wanted, mut evens) = (0.0, 1.0, 0.0, 0.0);
    let scale = 2.0 / x;
    for k in (0..start).rev() {
        (above, value) = (value, f64::from(k + 1) * scale * value - above);
        if k.is_multiple_of(2) {
            evens += value;
        }
        if k == order {
            wanted = value;
        }
    }
    wanted / (2.0 * evens - value)
}

fn first_kind(order: u32, argument: f64) -> f64 {
    let x = argument.abs();
    let value = if x * x < f64::from(4 * (order + 1)) {
        power_series(order, x)
    } else if x > f64::from(25 + order * order / 2) {
        hankel_expansion(order, x)
    } else {
        miller_recurrence(order, x)
    };
    if argument < 0.0 && order % 2 == 1 { -value } else { value }
}

#[kernel(block = 256)]
fn bessel(orders: &[u32], arguments: &[f64], values: Disjoint<f64>) {
    for (i, value) in values {
        *value = first_kind(orders[i], arguments[i]);
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let n = trial.size(1 << 22);
    let orders = trial.random(n, |rng| rng.u32(..16))?;
    let arguments = trial.random(n, |rng| 160.0 * (rng.f64() - 0.5) * rng.f64())?;
    trial.compare(Job {
        shape: Shape::cover(n, 256),
        output: (n, f64::NAN),
        ours: &|device, grid, to| {
            bessel::launch(device, grid, &orders.buffer, &arguments.buffer, to)
        },
        twin: &[&orders, &arguments, &n],
        expected: &|i| first_kind(orders[i], arguments[i]),
        agreement: within(1e-11),
    })
}
