//! The p-values of chi-squared tests in `f64`, by a series or a continued fraction.

use kernite::maths::lgamma;

use crate::prelude::*;

const TERMS: u32 = 200;
const PRECISION: f64 = 1e-14;

fn series(a: f64, x: f64) -> Option<f64> {
    let mut term = a.recip();
    let mut sum = term;
    for k in 1..TERMS {
        term *= x / (a + f64::from(k));
        sum += term;
        if term < sum * PRECISION {
            return Some(sum);
        }
    }
    None
}

/// By Lentz's method, whose ratios stay positive for an `x` past `a + 1`.
fn fraction(a: f64, x: f64) -> Option<f64> {
    let first = x + 1.0 - a;
    let (mut value, mut upper, mut lower) = (first, first, 0.0);
    for k in (1..TERMS).map(f64::from) {
        let (numerator, denominator) = (k * (a - k), first + 2.0 * k);
        upper = denominator + numerator / upper;
        lower = 1.0 / (denominator + numerator * lower);
        let change = upper * lower;
        value *= change;
        if (change - 1.0).abs() < PRECISION {
            return Some(value.recip());
        }
    }
    None
}

fn p_value(statistic: f64, freedom: u32) -> Option<f64> {
    let (a, x) = (0.5 * f64::from(freedom), 0.5 * statistic);
    if x <= 0.0 {
        return Some(1.0);
    }
    let scale = (a * x.ln() - x - lgamma(a)).exp();
    Some(if x < a + 1.0 { 1.0 - scale * series(a, x)? } else { scale * fraction(a, x)? })
}

#[kernel(block = 128)]
fn incomplete_gamma(statistics: &[f64], freedoms: &[u32], p_values: Disjoint<f64>) {
    for (i, p) in p_values {
        *p = p_value(statistics[i], freedoms[i]).unwrap_or(f64::NAN);
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let n = trial.size(3 << 20);
    let freedoms = trial.random(n, |rng| rng.u32(1..80))?;
    let statistic = |rng: &mut Rng, i: usize| f64::from(freedoms[i]) * (0.3 + 1.7 * rng.f64());
    let statistics = trial.upload(trial.draw(n, statistic))?;
    trial.compare(Job {
        shape: Shape::cover(n, 128),
        output: (n, f64::NAN),
        ours: &|device, grid, to| {
            incomplete_gamma::launch(device, grid, &statistics.buffer, &freedoms.buffer, to)
        },
        twin: &[&statistics, &freedoms, &n],
        expected: &|i| p_value(statistics[i], freedoms[i]).unwrap_or(f64::NAN),
        agreement: within(1e-10),
    })
}
