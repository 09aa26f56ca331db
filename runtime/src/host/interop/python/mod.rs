//! Kernels for Python: DLPack tensors in and out of a PyO3 module, with no copy.
//!
//! ```no_run
//! use kernite::prelude::*;
//! use kernite::python::with_tensors;
//! use pyo3::prelude::*;
//!
//! #[kernel]
//! fn saxpy(a: f32, x: &[f32], y: Disjoint<f32>) {
//!     for (i, y) in y {
//!         *y += a * x[i];
//!     }
//! }
//!
//! #[pyfunction]
//! fn axpy(a: f32, x: &Bound<PyAny>, y: &Bound<PyAny>) -> PyResult<()> {
//!     with_tensors([("x", x), ("y", y)], |stream, [x, mut y]| {
//!         y.check_shape(x.shape())?;
//!         let (x, mut y) = (x.view()?, y.view_mut()?);
//!         Ok(saxpy::launch(stream, Grid::cover(y.len()), a, &x, &mut y)?)
//!     })
//! }
//! # fn main() {}
//! ```
//!
//! An [`Error`] converts to a Python exception, and a fault to a [`KernelPanic`].

mod array;
mod call;
mod devices;
mod dtype;
mod import;
mod retired;
mod tensor;

use pyo3::PyErr;
use pyo3::exceptions::{PyMemoryError, PyRuntimeError, PyValueError};

pub use self::array::Array;
pub use self::call::{with_tensor_list, with_tensors};
pub use self::devices::{device, wait};
pub use self::dtype::Element;
pub use self::tensor::Tensor;
use crate::{Error, ErrorKind};

pyo3::create_exception!(
    kernite,
    KernelPanic,
    PyRuntimeError,
    "A kernel panicked. The message has its file and line, and the device is still usable."
);

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        let message = error.to_string();
        match error.kind() {
            ErrorKind::Fault => KernelPanic::new_err(message),
            ErrorKind::OutOfMemory => PyMemoryError::new_err(message),
            ErrorKind::InvalidArguments
            | ErrorKind::InvalidLaunch
            | ErrorKind::OutOfRange
            | ErrorKind::WrongDevice => PyValueError::new_err(message),
            _ => PyRuntimeError::new_err(message),
        }
    }
}
