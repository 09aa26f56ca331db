//! Random inputs, and what the host makes of them.

use anyhow::{Result, bail, ensure};
use fastrand::Rng;
use rayon::prelude::*;

/// `len` values, drawn on all cores.
pub fn random<T: Send>(len: usize, draw: impl Fn(&mut Rng) -> T + Sync) -> Vec<T> {
    (0..len).into_par_iter().map_init(Rng::new, |random, _| draw(random)).collect()
}

/// Checks every element. `expected` gives its right value, and how far off it may be.
pub fn check<T: Copy + Into<f64> + Sync>(
    got: &[T],
    expected: impl Fn(usize) -> (f64, f64) + Sync,
) -> Result<()> {
    ensure!(!got.is_empty(), "there is no output");
    let is_right = |i: usize| {
        let (value, tolerance) = expected(i);
        (got[i].into() - value).abs() <= tolerance
    };
    match (0..got.len()).into_par_iter().find_first(|&i| !is_right(i)) {
        Some(i) => bail!("element {i} is {}, not {}", got[i].into(), expected(i).0),
        None => Ok(()),
    }
}

/// The product of two square matrices, stored by rows.
pub fn product(side: usize, a: &[f32], b: &[f32]) -> Vec<f32> {
    use ndarray::{ArrayView2, Axis};
    let square = |values| ArrayView2::from_shape((side, side), values).expect("it is square");
    let (a, b) = (square(a), square(b));
    let bands: Vec<_> = a.axis_chunks_iter(Axis(0), 256).collect();
    bands.into_par_iter().flat_map_iter(|band| band.dot(&b)).collect()
}

/// A count as a power of two, such as `2²⁷`.
pub fn power(count: usize) -> String {
    let raised = |digit: char| "⁰¹²³⁴⁵⁶⁷⁸⁹".chars().nth(digit.to_digit(10)? as usize);
    format!("2{}", String::from_iter(count.ilog2().to_string().chars().filter_map(raised)))
}
