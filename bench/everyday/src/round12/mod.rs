//! The twelfth ten kernels.

mod ambient_occlusion;
mod bessel;
mod heston;
mod hexahedra;
mod householder;
mod jaro_winkler;
mod lens_tracing;
mod rna_folding;
mod sparse_product;
mod stiff_kinetics;

use crate::trial::{Kernel, kernels};

pub const KERNELS: &[Kernel] = kernels![
    ambient_occlusion,
    bessel,
    heston,
    hexahedra,
    householder,
    jaro_winkler,
    lens_tracing,
    rna_folding,
    sparse_product,
    stiff_kinetics
];
