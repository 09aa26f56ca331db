//! The eighteenth ten kernels.

mod mesh_smoothing;
mod meshlet_culling;
mod mindlin_plates;
mod multipoles;
mod patch_recovery;
mod posting_lists;
mod qr_iteration;
mod selective_scan;
mod specular_prefilter;
mod stereo_matching;

use crate::trial::{Kernel, kernels};

pub const KERNELS: &[Kernel] = kernels![
    mesh_smoothing,
    meshlet_culling,
    mindlin_plates,
    multipoles,
    patch_recovery,
    posting_lists,
    qr_iteration,
    selective_scan,
    specular_prefilter,
    stereo_matching
];
