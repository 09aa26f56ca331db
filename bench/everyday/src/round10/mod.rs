//! The tenth ten kernels.

mod batch_norm;
mod label_propagation;
mod level_set;
mod locate_points;
mod matrix_exponential;
mod mipmap;
mod quadrature;
mod rasterise;
mod restriction;
mod seed_chaining;

use crate::trial::{Kernel, kernels};

pub const KERNELS: &[Kernel] = kernels![
    batch_norm,
    label_propagation,
    level_set,
    locate_points,
    matrix_exponential,
    mipmap,
    quadrature,
    rasterise,
    restriction,
    seed_chaining
];
