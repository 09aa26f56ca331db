//! Asking a Python object for its tensor, and for the stream on which its library is working.

use dlpark::DlpackFlags;
use dlpark::ffi::{DLDataTypeCode, DLDevice, DLDeviceType, DLPackVersion};
use dlpark::python::consumer::exchange::ExchangeApi;
use dlpark::python::{ImportedDlpack, from_dlpack};
use pyo3::exceptions::{PyBufferError, PyTypeError, PyValueError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::devices::runner_of;
use super::tensor::Layout;
use crate::DeviceKind;

/// What DLPack calls CUDA's default stream, for which Kernite has null.
const LEGACY_STREAM: usize = 1;

/// A stream's handle, from its number in a protocol.
pub fn handle_of(kind: DeviceKind, number: usize) -> usize {
    if kind == DeviceKind::Cuda && number == LEGACY_STREAM { 0 } else { number }
}

/// An argument that has said where it is.
pub struct Offer<'a, 'py> {
    pub name: &'a str,
    object: &'a Bound<'py, PyAny>,
    pub runner: (DeviceKind, i32),
    /// Its library's current stream, if that tells.
    pub stream: Option<usize>,
    /// The tensor, for work on that stream only.
    ready: Option<ImportedDlpack>,
}

impl<'a, 'py> Offer<'a, 'py> {
    pub fn of(name: &'a str, object: &'a Bound<'py, PyAny>) -> PyResult<Self> {
        let refused = |error| refusal(object.py(), name, error);
        let (place, stream, ready) = match ExchangeApi::from_object(object.into())
            .map_err(refused)?
        {
            Some(exchange) => {
                let imported = exchange.import_managed_no_sync(object.into()).map_err(refused)?;
                let (tensor, stream) = imported.into_parts();
                let described = tensor.validate().map_err(|error| malformed(name, error))?;
                // Only `__dlpack__` refuses a PyTorch tensor that is lazily conjugated.
                let is_complex = described.dtype().code == DLDataTypeCode::COMPLEX;
                let place = described.device();
                let ready = (!is_complex).then_some(ImportedDlpack::Versioned(tensor));
                (place, Some(stream.expose_provenance()), ready)
            }
            None => (ask_place(name, object)?, None, None),
        };
        let Some(runner @ (kind, _)) = runner_of(place) else {
            return Err(PyValueError::new_err(format!(
                "`{name}` is on a device of DLPack's type {}, and must be on a CUDA or ROCm GPU or \
                 the CPU",
                place.device_type.0
            )));
        };
        let stream = match kind {
            DeviceKind::Cpu => Some(0),
            DeviceKind::Cuda => stream.or_else(|| ask_cuda_stream(object)),
            _ => stream,
        };
        Ok(Self { name, object, runner, stream: stream.map(|it| handle_of(kind, it)), ready })
    }

    /// The tensor, ready for work on `stream`. Its layout holds until the first value is dropped.
    pub fn accept(mut self, stream: usize) -> PyResult<(ImportedDlpack, Layout)> {
        let name = self.name;
        let tensor = match self.ready.take().filter(|_| self.stream == Some(stream)) {
            Some(tensor) => tensor,
            None => self.ask_tensor(stream).map_err(|it| refusal(self.object.py(), name, it))?,
        };
        let described = tensor.validate().map_err(|error| malformed(name, error))?;
        if runner_of(described.device()) != Some(self.runner) {
            return Err(malformed(name, "it is not on the device that `__dlpack_device__` gave"));
        } else if tensor.flags().contains(DlpackFlags::IS_COPIED) {
            return Err(malformed(name, "its library made a copy"));
        } else if described.data_ptr().is_null() && described.num_elements() > 0 {
            return Err(malformed(name, "it has no memory"));
        }
        let read_only = match &tensor {
            ImportedDlpack::Legacy(_) => {
                Some("comes by a DLPack before 1.0, which has no way to allow writing")
            }
            _ if tensor.flags().contains(DlpackFlags::READ_ONLY) => Some("is read-only"),
            _ => None,
        };
        let start = described.data_ptr().expose_provenance();
        let layout = Layout {
            address: start.wrapping_add(described.byte_offset() as usize),
            bytes: described.num_bytes(),
            dtype: described.dtype(),
            shape: described.shape().iter().map(|&side| side as usize).collect(),
            strides: described.strides().unwrap_or_default().into(),
            read_only,
        };
        Ok((tensor, layout))
    }

    fn ask_tensor(&self, stream: usize) -> PyResult<ImportedDlpack> {
        let py = self.object.py();
        let ask = |options: &Bound<'py, PyDict>| {
            self.object.call_method(intern!(py, "__dlpack__"), (), Some(options))
        };
        let oldest = PyDict::new(py);
        match self.runner.0 {
            DeviceKind::Cpu => {}
            DeviceKind::Cuda => {
                oldest.set_item(intern!(py, "stream"), stream.max(LEGACY_STREAM))?
            }
            _ => oldest.set_item(intern!(py, "stream"), stream)?,
        }
        let (newest, DLPackVersion { major, minor }) = (oldest.copy()?, DLPackVersion::CURRENT);
        newest.set_item(intern!(py, "max_version"), (major, minor))?;
        newest.set_item(intern!(py, "copy"), false)?;
        // This is how the protocol has a consumer find a library that knows no versions.
        let capsule = match ask(&newest) {
            Err(error) if error.is_instance_of::<PyTypeError>(py) => ask(&oldest),
            answer => answer,
        };
        from_dlpack(capsule?.cast::<pyo3::types::PyCapsule>()?.as_any().into(), None, None)
    }
}

fn ask_place(name: &str, object: &Bound<'_, PyAny>) -> PyResult<DLDevice> {
    let Some(method) = object.getattr_opt(intern!(object.py(), "__dlpack_device__"))? else {
        let kind = object.get_type().name()?;
        let message = format!("`{name}` must be a tensor that supports DLPack, and is a `{kind}`");
        return Err(PyTypeError::new_err(message));
    };
    let answer = method.call0().and_then(|answer| answer.extract());
    let (kind, device_id) = answer.map_err(|error| refusal(object.py(), name, error))?;
    Ok(DLDevice { device_type: DLDeviceType(kind), device_id })
}

/// The stream that version 3 of the CUDA Array Interface names, which is CuPy's current one.
fn ask_cuda_stream(object: &Bound<'_, PyAny>) -> Option<usize> {
    let interface = object.getattr(intern!(object.py(), "__cuda_array_interface__")).ok()?;
    interface.get_item(intern!(object.py(), "stream")).ok()?.extract().ok()
}

fn malformed(name: &str, why: impl std::fmt::Display) -> PyErr {
    PyBufferError::new_err(format!("cannot use `{name}`: {why}"))
}

fn refusal(py: Python<'_>, name: &str, cause: PyErr) -> PyErr {
    if !cause.is_instance_of::<pyo3::exceptions::PyException>(py) {
        return cause;
    }
    let error = malformed(name, cause.value(py));
    error.set_cause(py, Some(cause));
    error
}
