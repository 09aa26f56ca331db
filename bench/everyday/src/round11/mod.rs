//! The eleventh ten kernels.

mod byte_pairs;
mod contact;
mod discontinuous_galerkin;
mod feature_tracking;
mod geopotential;
mod gradient_noise;
mod incomplete_lu;
mod pair_hmm;
mod polynomial_roots;
mod vector_fill;

use crate::trial::{Kernel, kernels};

pub const KERNELS: &[Kernel] = kernels![
    byte_pairs,
    contact,
    discontinuous_galerkin,
    feature_tracking,
    geopotential,
    gradient_noise,
    incomplete_lu,
    pair_hmm,
    polynomial_roots,
    vector_fill
];
