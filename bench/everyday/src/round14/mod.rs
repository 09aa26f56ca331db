//! The fourteenth ten kernels.

mod boundary_elements;
mod dual_numbers;
mod face_fluxes;
mod gillespie;
mod ldpc;
mod light_sampling;
mod nelder_mead;
mod temporal_antialiasing;
mod time_zones;
mod volume_of_fluid;

use crate::trial::{Kernel, kernels};

pub const KERNELS: &[Kernel] = kernels![
    boundary_elements,
    dual_numbers,
    face_fluxes,
    gillespie,
    ldpc,
    light_sampling,
    nelder_mead,
    temporal_antialiasing,
    time_zones,
    volume_of_fluid
];
