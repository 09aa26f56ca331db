//! The seventeenth ten kernels.

mod catmull_clark;
mod conjugate_gradients;
mod crystal_plasticity;
mod depth_of_field;
mod error_indicators;
mod felsenstein;
mod frame_elements;
mod gorilla;
mod irradiance_probes;
mod linear_programs;

use crate::trial::{Kernel, kernels};

pub const KERNELS: &[Kernel] = kernels![
    catmull_clark,
    conjugate_gradients,
    crystal_plasticity,
    depth_of_field,
    error_indicators,
    felsenstein,
    frame_elements,
    gorilla,
    irradiance_probes,
    linear_programs
];
