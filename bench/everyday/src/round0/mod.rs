//! Kernels that each show a known way to fall behind nvcc.

mod bvh;
mod determinant;
mod hamming;
mod kmeans;
mod layernorm;
mod postfix;
mod smith_waterman;
mod sobel;
mod sphere_trace;

use crate::trial::{Kernel, kernels};

pub const KERNELS: &[Kernel] = kernels![
    bvh,
    determinant,
    hamming,
    kmeans,
    layernorm,
    postfix,
    smith_waterman,
    sobel,
    sphere_trace
];
