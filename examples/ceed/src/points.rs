//! Nodes and quadrature points on `[-1, 1]`, in ascending order.

use std::f64::consts::PI;

/// The `count` Gauss-Legendre points: the roots of the Legendre polynomial of that degree.
pub fn gauss(count: usize) -> Vec<f64> {
    let n = count as f64;
    let root = |index: usize| {
        newton(-(PI * (index as f64 + 0.5) / n).cos(), |x| {
            let (value, lower) = legendre(count, x);
            value * (x * x - 1.0) / (n * (x * value - lower))
        })
    };
    (0..count).map(root).collect()
}

/// The `count` Gauss-Lobatto points: the two ends, and the extrema of a Legendre polynomial.
///
/// # Panics
///
/// If `count` is less than 2.
pub fn gauss_lobatto(count: usize) -> Vec<f64> {
    assert!(count >= 2, "Gauss-Lobatto points include both ends");
    let root = |index: usize| {
        newton(-(PI * index as f64 / (count - 1) as f64).cos(), |x| {
            let (value, lower) = legendre(count - 1, x);
            (x * value - lower) / (count as f64 * value)
        })
    };
    (0..count).map(root).collect()
}

/// The Legendre polynomials of `degree` and of one less, at `x`.
fn legendre(degree: usize, x: f64) -> (f64, f64) {
    (1..degree).fold((x, 1.0), |(value, lower), n| {
        let n = n as f64;
        (((2.0 * n + 1.0) * x * value - n * lower) / (n + 1.0), value)
    })
}

/// Follows Newton's method from a `guess` that is close enough for its digits to double each time.
fn newton(guess: f64, step: impl Fn(f64) -> f64) -> f64 {
    (0..10).fold(guess, |x, _| x - step(x))
}
