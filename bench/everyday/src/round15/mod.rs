//! The fifteenth ten kernels.

mod atmosphere;
mod cahn_hilliard;
mod compensated_residual;
mod cut_cells;
mod dihedrals;
mod distance_transform;
mod exact_riemann;
mod geodesics;
mod reed_solomon;
mod secular_equation;

use crate::trial::{Kernel, kernels};

pub const KERNELS: &[Kernel] = kernels![
    atmosphere,
    cahn_hilliard,
    compensated_residual,
    cut_cells,
    dihedrals,
    distance_transform,
    exact_riemann,
    geodesics,
    reed_solomon,
    secular_equation
];
