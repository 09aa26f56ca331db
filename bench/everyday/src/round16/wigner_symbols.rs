//! Wigner's 6-j symbols in `f64`, by Racah's sum over a table of the logarithms of factorials.

use crate::prelude::*;

/// Twice each angular momentum, row by row.
type Symbol = [u8; 6];

/// The sum of three momenta and the logarithm of their triangle coefficient, if they can couple.
fn couple(log_factorials: &[f64], [a, b, c]: [usize; 3]) -> Option<(usize, f64)> {
    if !(a + b + c).is_multiple_of(2) {
        return None;
    }
    let sum = (a + b + c) / 2;
    let spare = [sum.checked_sub(a)?, sum.checked_sub(b)?, sum.checked_sub(c)?];
    let above: f64 = spare.iter().map(|&it| log_factorials[it]).sum();
    Some((sum, 0.5 * (above - log_factorials[sum + 1])))
}

fn six_j(log_factorials: &[f64], symbol: Symbol) -> Option<f64> {
    let [a, b, c, d, e, f] = symbol.map(usize::from);
    let (mut triads, mut scale) = ([0; 4], 0.0);
    for (triad, momenta) in triads.iter_mut().zip([[a, b, c], [a, e, f], [d, b, f], [d, e, c]]) {
        let (sum, coefficient) = couple(log_factorials, momenta)?;
        *triad = sum;
        scale += coefficient;
    }
    let tetrads = [a + b + d + e, b + c + e + f, a + c + d + f].map(|it| it / 2);
    let terms = (triads.into_iter().max()?..=tetrads.into_iter().min()?).map(|k| {
        let gaps = triads.iter().map(|it| k - it).chain(tetrads.iter().map(|it| it - k));
        let below: f64 = gaps.map(|gap| log_factorials[gap]).sum();
        let size = (scale + log_factorials[k + 1] - below).exp();
        if k % 2 == 0 { size } else { -size }
    });
    Some(terms.sum())
}

#[kernel(block = 256)]
fn wigner_symbols(log_factorials: &[f64], symbols: &[Symbol], values: Disjoint<f64>) {
    for (i, value) in values {
        *value = six_j(log_factorials, symbols[i]).unwrap_or(0.0);
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let n = trial.size(1 << 23);
    let log_factorials =
        trial.upload(trial.draw(256, |_, k| (1..=k).map(|it| (it as f64).ln()).sum::<f64>()))?;
    // Three of the four triads always couple.
    let symbols = trial.random(n, |rng| {
        let [a, b, d] = [(); 3].map(|()| rng.u8(8..=32));
        let mut third = |a: u8, b: u8| a.abs_diff(b) + 2 * rng.u8(..=a.min(b));
        let c = third(a, b);
        [a, b, c, d, third(c, d), third(b, d)]
    })?;
    trial.compare(Job {
        shape: Shape::cover(n, 256),
        output: (n, f64::NAN),
        ours: &|device, grid, to| {
            wigner_symbols::launch(device, grid, &log_factorials.buffer, &symbols.buffer, to)
        },
        twin: &[&log_factorials, &symbols, &n],
        // A symbol keeps its value when its columns change places.
        expected: &|i| {
            let [a, b, c, d, e, f] = symbols[i];
            six_j(&log_factorials, [b, c, a, e, f, d]).unwrap_or(0.0)
        },
        agreement: within(1e-9),
    })
}
