//! The nineteenth ten kernels.

mod banded_systems;
mod fibre_tangents;
mod fm_index;
mod hair_shading;
mod material_points;
mod mortar_integrals;
mod nonuniform_fft;
mod polyline_simplification;
mod sinkhorn;
mod solid_geometry;

use crate::trial::{Kernel, kernels};

pub const KERNELS: &[Kernel] = kernels![
    banded_systems,
    fibre_tangents,
    fm_index,
    hair_shading,
    material_points,
    mortar_integrals,
    nonuniform_fft,
    polyline_simplification,
    sinkhorn,
    solid_geometry
];
