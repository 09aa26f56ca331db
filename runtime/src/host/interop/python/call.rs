//! One call from Python: its device, its stream, and the loan of its tensors.

use std::panic::{self, AssertUnwindSafe};
use std::ptr::with_exposed_provenance_mut;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use super::import::Offer;
use super::tensor::{Argument, Tensor};
use super::{devices, retired};
use crate::{Device, DeviceKind, Stream};

/// Calls `work` with the tensors of some named arguments, and a stream on their device.
///
/// The GIL is released meanwhile. Where the tensors' libraries name one current stream, as PyTorch
/// and CuPy do, that is the stream, and this does not wait for the GPU. A kernel's panic is then
/// raised by the first call after it has happened, or by [`wait`](super::wait). Otherwise this waits.
///
/// Tensors on two devices are a `ValueError`. An argument may be [`None`](Tensor::is_none).
pub fn with_tensors<const N: usize, R: Send>(
    arguments: [(&str, &Bound<'_, PyAny>); N],
    work: impl FnOnce(&Stream, [Tensor<'_>; N]) -> PyResult<R> + Send,
) -> PyResult<R> {
    const { assert!(N > 0, "a call needs a tensor; without one, use `kernite::python::device`") };
    with_tensor_list(arguments[0].1.py(), &arguments, |stream, tensors| {
        work(stream, tensors.try_into().expect("each argument gives a tensor"))
    })
}

/// Like [`with_tensors`], for any number of them. With none, the device is the CPU.
pub fn with_tensor_list<R: Send>(
    py: Python<'_>,
    arguments: &[(&str, &Bound<'_, PyAny>)],
    work: impl FnOnce(&Stream, Vec<Tensor<'_>>) -> PyResult<R> + Send,
) -> PyResult<R> {
    let offers = arguments
        .iter()
        .map(|&(name, object)| (!object.is_none()).then(|| Offer::of(name, object)).transpose());
    let offers = offers.collect::<PyResult<Vec<_>>>()?;
    let device = devices::device(py, &common_device(offers.iter().flatten())?)?;
    let mut streams = offers.iter().flatten().map(|offer| offer.stream);
    let stream = streams.clone().flatten().next().unwrap_or(0);
    // DLPack cannot make a library wait, so one on another stream could use or free a tensor early.
    let must_wait = streams.any(|theirs| theirs != Some(stream));

    let (mut owners, mut lent) = (Vec::with_capacity(offers.len()), Vec::new());
    for (&(name, _), offer) in arguments.iter().zip(offers) {
        let (owner, layout) = offer.map(|offer| offer.accept(stream)).transpose()?.unzip();
        owners.push(owner);
        lent.push(Argument::new(name, layout));
    }
    let lend = move |stream: &Stream| {
        let tensors = (0..lent.len()).map(|index| Tensor::new(stream, &lent, index)).collect();
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| work(stream, tensors)));
        let mut returned = Argument::give_back(&lent, stream);
        if must_wait {
            returned = returned.and(stream.wait());
        }
        let value = outcome.unwrap_or_else(|payload| panic::resume_unwind(payload))?;
        Ok(returned.map(|()| value)?)
    };
    // SAFETY: the stream is the default one, or the current one of this thread's Python code.
    unsafe { on_stream(py, &device, stream, lend) }
}

/// Adopts the stream whose handle is `stream`, without the GIL.
///
/// # Safety
///
/// As for [`Device::adopt_stream`].
pub(super) unsafe fn on_stream<R: Send>(
    py: Python<'_>,
    device: &Device,
    stream: usize,
    work: impl FnOnce(&Stream) -> PyResult<R> + Send,
) -> PyResult<R> {
    let tidy_and_work = |stream: &Stream| {
        // A call on the CPU cannot tell whether a GPU's stream is being captured.
        let may_wait =
            || device.kind() != DeviceKind::Cpu && !device.driver().is_captured(stream.id);
        if retired::is_due() && may_wait() {
            retired::free()?;
        }
        work(stream)
    };
    // SAFETY: the caller's contract is the same.
    py.detach(|| unsafe { device.adopt_stream(with_exposed_provenance_mut(stream), tidy_and_work) })
}

/// The name of the one device of all `offers`.
fn common_device<'a, 'py: 'a>(
    mut offers: impl Iterator<Item = &'a Offer<'a, 'py>>,
) -> PyResult<String> {
    let name_of = |offer: &Offer<'_, '_>| match offer.runner {
        (DeviceKind::Cpu, _) => "cpu".into(),
        (kind, ordinal) => format!("{kind}:{ordinal}"),
    };
    let Some(first) = offers.next() else { return Ok("cpu".into()) };
    match offers.find(|other| other.runner != first.runner) {
        None => Ok(name_of(first)),
        Some(other) => Err(PyValueError::new_err(format!(
            "`{}` is on {}, but `{}` is on {}",
            other.name,
            name_of(other),
            first.name,
            name_of(first)
        ))),
    }
}
