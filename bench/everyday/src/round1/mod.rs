//! The first ten kernels that were written with no cause in mind.

mod binomial;
mod hash_join;
mod lattice_boltzmann;
mod least_squares;
mod lennard_jones;
mod lz_decode;
mod median;
mod random_forest;
mod sha256;
mod triangles;

use crate::trial::{Kernel, kernels};

pub const KERNELS: &[Kernel] = kernels![
    binomial,
    hash_join,
    lattice_boltzmann,
    least_squares,
    lennard_jones,
    lz_decode,
    median,
    random_forest,
    sha256,
    triangles
];
