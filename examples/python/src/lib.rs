//! The native part of the Python package `kernite_ops`.

mod poisson;
mod rms_norm;
mod take;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use kernite::python::{Array, KernelPanic, wait};

    #[pymodule_export]
    use crate::{
        poisson::Poisson,
        rms_norm::{rms_norm, rms_norm_backward},
        take::take,
    };
}
