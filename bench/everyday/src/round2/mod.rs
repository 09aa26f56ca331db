//! The second ten kernels.

mod adaptive_ode;
mod chacha;
mod csv_sum;
mod elastic_forces;
mod fft;
mod kmer_count;
mod nearest_neighbours;
mod path_trace;
mod point_in_polygon;
mod relax_edges;

use crate::trial::{Kernel, kernels};

pub const KERNELS: &[Kernel] = kernels![
    adaptive_ode,
    chacha,
    csv_sum,
    elastic_forces,
    fft,
    kmer_count,
    nearest_neighbours,
    path_trace,
    point_in_polygon,
    relax_edges
];
