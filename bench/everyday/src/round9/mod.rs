//! The ninth ten kernels.

mod aho_corasick;
mod deferred_shading;
mod demosaic;
mod incomplete_gamma;
mod montgomery;
mod order_book;
mod pileup;
mod plasticity;
mod roi_align;
mod spectral_element;

use crate::trial::{Kernel, kernels};

pub const KERNELS: &[Kernel] = kernels![
    aho_corasick,
    deferred_shading,
    demosaic,
    incomplete_gamma,
    montgomery,
    order_book,
    pileup,
    plasticity,
    roi_align,
    spectral_element
];
