//! The same operations as plain loops on the host, to check results against.

use crate::Matrices;

/// What [`Basis::interp`](crate::Basis::interp) computes.
pub fn interp<const P: usize, const Q: usize>(basis: &Matrices<P, Q>, u: &[f64]) -> Vec<f64> {
    tensor_product([&basis.interp; 3], u)
}

/// What [`Basis::grad`](crate::Basis::grad) computes.
pub fn grad<const P: usize, const Q: usize>(basis: &Matrices<P, Q>, u: &[f64]) -> Vec<f64> {
    let (b, g) = (&basis.interp, &basis.grad);
    [[g, b, b], [b, g, b], [b, b, g]].map(|matrices| tensor_product(matrices, u)).concat()
}

/// The largest difference over the largest expected value. A NaN or a wrong length gives infinity.
pub fn relative_error(got: &[f64], expected: &[f64]) -> f64 {
    if got.len() != expected.len() || got.iter().any(|value| value.is_nan()) {
        return f64::INFINITY;
    }
    let difference = got.iter().zip(expected).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max);
    difference / expected.iter().map(|value| value.abs()).fold(f64::MIN_POSITIVE, f64::max)
}

/// Entry `i` of an input that is exact in every precision and has no pattern to hide a mistake.
pub fn sample(i: usize) -> f64 {
    let i = i % 1009;
    (((31 * i * i + 17 * i + 101) % 1009) as f64 - 504.0) / 512.0
}

fn tensor_product<const P: usize, const Q: usize>(
    matrices: [&[[f64; P]; Q]; 3],
    u: &[f64],
) -> Vec<f64> {
    let along = |values: &[f64], axis: usize| {
        let stride = Q.pow(axis as u32);
        let mut result = Vec::with_capacity(values.len() / P * Q);
        for lines in values.chunks(P * stride) {
            for row in matrices[axis] {
                let dot =
                    |line: usize| (0..P).map(|p| row[p] * lines[p * stride + line]).sum::<f64>();
                result.extend((0..stride).map(dot));
            }
        }
        result
    };
    along(&along(&along(u, 0), 1), 2)
}
