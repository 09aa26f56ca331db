//! The sixteenth ten kernels.

mod ctc_loss;
mod discrete_ordinates;
mod hough;
mod hungarian;
mod inverse_mapping;
mod levinson;
mod rans;
mod relief_mapping;
mod static_condensation;
mod wigner_symbols;

use crate::trial::{Kernel, kernels};

pub const KERNELS: &[Kernel] = kernels![
    ctc_loss,
    discrete_ordinates,
    hough,
    hungarian,
    inverse_mapping,
    levinson,
    rans,
    relief_mapping,
    static_condensation,
    wigner_symbols
];
