//! A buffer that is handed to Python.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use dlpark::ffi::{DLDataType, DLDevice};
use dlpark::metadata::Dynamic;
use dlpark::python::ExportRequest;
use dlpark::{DlpackFlags, Managed, ManagedTensorBase};
use pyo3::exceptions::{PyBufferError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use super::call::on_stream;
use super::devices::place_of;
use super::dtype::{dtype_of, name_of};
use super::import::handle_of;
use super::{Element, retired};
use crate::{Buffer, DeviceKind, Pod};

/// A [`Buffer`] for Python, which any library's `from_dlpack` takes without a copy.
///
/// That library's stream then comes after the work that writes the buffer. The memory lasts until
/// the array and all tensors of it are gone.
#[pyclass(frozen, module = "kernite")]
#[derive(Debug)]
pub struct Array {
    memory: Arc<Memory>,
    place: DLDevice,
    dtype: DLDataType,
    shape: Vec<usize>,
}

#[derive(Debug)]
struct Memory {
    /// `Some` until the drop.
    buffer: Option<Buffer<u8>>,
    is_exported: AtomicBool,
}

impl Array {
    /// Gives `buffer` a `shape`, which counts numbers and has its fastest axis last.
    ///
    /// It fails if a graph or a constant holds the buffer, or on an OpenCL device.
    pub fn new<T: Element>(buffer: Buffer<T>, shape: &[usize]) -> PyResult<Self> {
        Self::new_as(buffer, T::DTYPE, shape)
    }

    /// Like [`new`](Self::new), for a `T` that holds one or several of `dtype`.
    pub fn new_as<T: Pod>(buffer: Buffer<T>, dtype: &str, shape: &[usize]) -> PyResult<Self> {
        let (dtype, bytes) = (dtype_of::<T>(dtype)?, buffer.bytes());
        let refuse =
            |why: &str| PyValueError::new_err(format!("cannot hand out {buffer:?}: {why}"));
        let place = place_of(buffer.device()).ok_or_else(|| refuse("DLPack cannot share it"))?;
        if shape.iter().try_fold(dtype.element_size(), |all, &it| all.checked_mul(it))
            != Some(bytes)
        {
            return Err(refuse(&format!("it does not have the shape {shape:?}")));
        } else if Arc::strong_count(buffer.allocation()) > 1 {
            return Err(refuse("a graph or a constant holds it"));
        }
        let buffer = Some(Buffer(buffer.region_at(buffer.as_ptr().addr(), bytes)));
        let memory = Arc::new(Memory { buffer, is_exported: AtomicBool::new(false) });
        Ok(Self { memory, place, dtype, shape: shape.into() })
    }

    fn buffer(&self) -> &Buffer<u8> {
        self.memory.buffer.as_ref().expect("the memory is live")
    }

    /// Puts the stream that a consumer names after the work on the buffer.
    fn order(&self, py: Python<'_>, stream: Option<isize>) -> PyResult<()> {
        let (buffer, device) = (self.buffer(), self.buffer().device());
        let stream = match (device.kind(), stream) {
            (_, Some(-1)) | (DeviceKind::Cpu, None) => return Ok(()),
            (_, None) => 0,
            (kind @ DeviceKind::Cuda, Some(number @ 1..))
            | (kind @ DeviceKind::Hip, Some(number @ (0 | 3..))) => {
                handle_of(kind, number as usize)
            }
            (kind, Some(number)) => {
                return Err(PyValueError::new_err(format!("{number} names no stream on {kind}")));
            }
        };
        // The consumer may write the tensor.
        let access = buffer.access(true);
        // SAFETY: the protocol has the consumer name a live stream of the tensor's device.
        unsafe {
            on_stream(py, device, stream, |stream| {
                Ok(device.report(device.driver().note_external(stream.id, &[access]))?)
            })
        }
    }

    fn export<M: ManagedTensorBase>(&self) -> PyResult<Managed<M>> {
        let described = Dynamic::compact(&self.shape[..]).initialize_as(self.memory.clone());
        let mut tensor = described.map_err(|error| PyBufferError::new_err(error.to_string()))?;
        if !self.buffer().is_empty() {
            tensor.set_data(self.buffer().as_ptr().as_raw().cast());
        }
        tensor.set_device(self.place).set_dtype(self.dtype);
        self.memory.is_exported.store(true, Relaxed);
        // SAFETY: the buffer has this shape and type, and lasts until the deleter drops its share.
        Ok(unsafe { tensor.finish() })
    }
}

#[pymethods]
impl Array {
    /// The size along each axis.
    #[getter]
    fn shape<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, &self.shape)
    }

    /// The name of the elements' type.
    #[getter]
    fn dtype(&self) -> &'static str {
        name_of(self.dtype)
    }

    fn __dlpack_device__(&self) -> (u32, i32) {
        self.place.into()
    }

    #[pyo3(signature = (*, stream = None, max_version = None, dl_device = None, copy = None))]
    fn __dlpack__(
        &self,
        py: Python<'_>,
        stream: Option<isize>,
        max_version: Option<(u32, u32)>,
        dl_device: Option<(u32, i32)>,
        copy: Option<bool>,
    ) -> PyResult<Py<PyAny>> {
        let request = ExportRequest::parse(None, max_version, dl_device, copy)?;
        self.order(py, stream)?;
        request.export_zero_copy(
            py,
            self.place,
            DlpackFlags::empty(),
            || self.export(),
            || self.export(),
        )
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        match self.buffer.take().filter(|buffer| buffer.device().kind() != DeviceKind::Cpu) {
            Some(buffer) if *self.is_exported.get_mut() => retired::add(buffer),
            // Its drop may wait.
            Some(buffer) => _ = Python::try_attach(|py| py.detach(|| drop(buffer))),
            None => {}
        }
    }
}
