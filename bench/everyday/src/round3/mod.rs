//! The third ten kernels.

mod attention;
mod barrier_option;
mod bilateral;
mod bitonic_sort;
mod eigenvalues;
mod euler_flux;
mod huffman;
mod suffix_search;
mod viterbi;
mod voxel_walk;

use crate::trial::{Kernel, kernels};

pub const KERNELS: &[Kernel] = kernels![
    attention,
    barrier_option,
    bilateral,
    bitonic_sort,
    eigenvalues,
    euler_flux,
    huffman,
    suffix_search,
    viterbi,
    voxel_walk
];
