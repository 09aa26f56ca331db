//! The thirteenth ten kernels.

mod b_tree;
mod block_compression;
mod chess_moves;
mod convex_distance;
mod eikonal;
mod elliptic_integrals;
mod gauss_jordan;
mod local_contrast;
mod nedelec;
mod seismic_wave;

use crate::trial::{Kernel, kernels};

pub const KERNELS: &[Kernel] = kernels![
    b_tree,
    block_compression,
    chess_moves,
    convex_distance,
    eikonal,
    elliptic_integrals,
    gauss_jordan,
    local_contrast,
    nedelec,
    seismic_wave
];
