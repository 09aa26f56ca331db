//! RMSNorm over a tensor's last axis, and its gradients.

mod kernels;

use half::{bf16, f16};
use kernite::prelude::*;
use kernite::python::{Array, Tensor, with_tensors};
use kernite::{ErrorKind, Packable, Result, Stream};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;

use self::kernels::{Backward, Real, SUM_BLOCK};

/// The packets that each thread holds in the forward pass.
const FORWARD_HELD: usize = 2;

/// How far the forward pass reads ahead.
const LEAD_BYTES: usize = 4 << 20;

/// The bytes of rows that the backward pass has on their way to each multiprocessor. An H100 is
/// slower both with fewer and with more.
const STAGED_BYTES: usize = 32 << 10;

/// Calls `$function` with the element type of `$x`, the numbers in a packet of 16 bytes, and the
/// packets that each thread holds in the backward pass.
macro_rules! by_dtype {
    ($x:expr, $function:ident $arguments:tt) => {
        match $x.dtype() {
            "float32" => $function::<f32, 4, 2> $arguments,
            "bfloat16" => $function::<bf16, 8, 1> $arguments,
            "float16" => $function::<f16, 8, 1> $arguments,
            other => Err(PyTypeError::new_err(format!(
                "`x` has the dtype {other}, and must have float32, bfloat16 or float16"
            ))),
        }
    };
}

/// Normalises each row of `x` by the root of its mean square, and multiplies it by `weight`.
///
/// It writes `out`. Without that, it returns an array for any library's `from_dlpack`.
#[pyfunction]
#[pyo3(signature = (x, weight, out = None, eps = 1e-6))]
pub fn rms_norm(
    x: &Bound<PyAny>,
    weight: &Bound<PyAny>,
    out: Option<&Bound<PyAny>>,
    eps: f32,
) -> PyResult<Option<Array>> {
    let none = x.py().None().into_bound(x.py());
    let arguments = [("x", x), ("weight", weight), ("out", out.unwrap_or(&none))];
    with_tensors(arguments, |stream, tensors| by_dtype!(tensors[0], forward(stream, tensors, eps)))
}

/// Writes the gradients `dx` and `dweight` of `rms_norm`, given `dy`, that of its result.
///
/// `workspace` is float32, with room for at least one row. The pass uses up to 2²² of its elements.
#[pyfunction]
#[pyo3(signature = (dy, x, weight, dx, dweight, workspace, eps = 1e-6))]
pub fn rms_norm_backward(
    dy: &Bound<PyAny>,
    x: &Bound<PyAny>,
    weight: &Bound<PyAny>,
    dx: &Bound<PyAny>,
    dweight: &Bound<PyAny>,
    workspace: &Bound<PyAny>,
    eps: f32,
) -> PyResult<()> {
    let arguments = [
        ("x", x),
        ("weight", weight),
        ("dy", dy),
        ("dx", dx),
        ("dweight", dweight),
        ("workspace", workspace),
    ];
    with_tensors(arguments, |stream, tensors| by_dtype!(tensors[0], backward(stream, tensors, eps)))
}

fn forward<T: Real + Packable<N>, const N: usize, const K: usize>(
    stream: &Stream,
    [x, weight, mut out]: [Tensor; 3],
    eps: f32,
) -> PyResult<Option<Array>> {
    let (shape, width) = (x.shape(), width_of(&x, &weight)?);
    let (x, weight) = (x.view::<T>()?, weight.view()?);
    let run = |y: &mut DeviceSlice<T>| {
        let inputs = [&*x, &*weight];
        if !are_packets::<T, N>(width, &[&x, &weight, y]) {
            return launch_forward::<T, 1, 0>(stream, inputs, y, eps);
        }
        let held = launch_forward::<T, N, FORWARD_HELD>(stream, inputs, y, eps);
        if is_too_long(&held) { launch_forward::<T, N, 0>(stream, inputs, y, eps) } else { held }
    };
    if out.is_none() {
        let mut y = stream.scratch(x.len())?;
        run(&mut y)?;
        return Array::new(y, shape).map(Some);
    }
    out.check_shape(shape)?;
    run(&mut out.view_mut()?)?;
    Ok(None)
}

fn backward<T: Real + Packable<N>, const N: usize, const K: usize>(
    stream: &Stream,
    [x, weight, dy, mut dx, mut dweight, mut workspace]: [Tensor; 6],
    eps: f32,
) -> PyResult<()>
where
    f32: Packable<N>,
{
    let width = width_of(&x, &weight)?;
    dy.check_shape(x.shape())?;
    dx.check_shape(x.shape())?;
    dweight.check_shape(&[width])?;
    let (dy, x, weight) = (dy.view::<T>()?, x.view()?, weight.view()?);
    let (mut dx, mut dweight) = (dx.view_mut()?, dweight.view_mut::<T>()?);
    let mut shares = workspace.view_mut()?;
    if shares.len() < width {
        let message = format!("`workspace` has {} elements, and needs {width}", shares.len());
        return Err(PyValueError::new_err(message));
    }
    let (inputs, dx, shares) = ([&*dy, &*x, &*weight], &mut *dx, &mut *shares);
    let rows = if are_packets::<T, N>(width, &[&dy, &x, &weight, dx])
        && are_packets::<f32, N>(width, &[shares])
    {
        match launch_backward::<T, N, K>(stream, inputs, dx, shares, eps) {
            held if is_too_long(&held) => {
                launch_backward::<T, N, 0>(stream, inputs, dx, shares, eps)
            }
            held => held,
        }
    } else {
        launch_backward::<T, 1, 0>(stream, inputs, dx, shares, eps)
    }?;
    let grid = Grid::new(width.div_ceil(SUM_BLOCK.0), SUM_BLOCK);
    Ok(kernels::sum_rows::<T>::launch(stream, grid, &*shares, rows, &mut dweight)?)
}

fn width_of(x: &Tensor, weight: &Tensor) -> PyResult<usize> {
    let Some(&width @ 1..) = x.shape().last() else {
        return Err(PyValueError::new_err("`x` must have a last axis that is not empty"));
    };
    weight.check_shape(&[width]).map(|()| width)
}

/// Whether each row of each of `slices` is whole, aligned packets.
fn are_packets<T: Packable<N>, const N: usize>(width: usize, slices: &[&DeviceSlice<T>]) -> bool {
    let is_aligned = |address: usize| address.is_multiple_of(align_of::<Packet<T, N>>());
    width.is_multiple_of(N) && slices.iter().all(|slice| is_aligned(slice.as_ptr().addr()))
}

/// Whether holding a row needs more threads, registers or shared memory than a block can have.
fn is_too_long<R>(launched: &Result<R>) -> bool {
    launched.as_ref().is_err_and(|error| error.kind() == ErrorKind::InvalidLaunch)
}

/// The threads for a row of so many `packets`, of which each holds `held`.
fn threads_for(packets: usize, held: usize, stream: &Stream) -> usize {
    let threads = if held == 0 { packets.div_ceil(4).min(512) } else { packets.div_ceil(held) };
    threads.next_multiple_of(stream.device().info().warp_size())
}

fn launch_forward<T: Real + Packable<N>, const N: usize, const K: usize>(
    stream: &Stream,
    [x, weight]: [&DeviceSlice<T>; 2],
    y: &mut DeviceSlice<T>,
    eps: f32,
) -> Result<()> {
    let width = weight.len();
    let grid = Grid::new(x.len() / width, threads_for(width / N, K, stream));
    let (x, weight, mut y) = (x.cast()?, weight.cast()?, y.cast_mut()?);
    let (lead, fraction) = (LEAD_BYTES / size_of::<Packet<T, N>>(), 1.0 / width as f32);
    kernels::forward::<T, N, K>::launch(stream, grid, &x, &weight, &mut y, lead, fraction, eps)
}

/// Returns the number of rows that it writes in `shares`.
fn launch_backward<T: Real + Packable<N>, const N: usize, const K: usize>(
    stream: &Stream,
    [dy, x, weight]: [&DeviceSlice<T>; 3],
    dx: &mut DeviceSlice<T>,
    shares: &mut DeviceSlice<f32>,
    eps: f32,
) -> Result<usize>
where
    f32: Packable<N>,
{
    let (width, rows) = (weight.len(), x.len() / weight.len());
    let threads = threads_for(width / N, K, stream);
    let stage_bytes = 2 * threads * K * size_of::<Packet<T, N>>();
    let stages = if stage_bytes < STAGED_BYTES { 2 } else { 1 };
    let each =
        STAGED_BYTES.checked_div(stages * stage_bytes).unwrap_or(1024 / threads).clamp(1, 32);
    let blocks =
        (each * stream.device().info().multiprocessors()).min(rows).min(shares.len() / width);
    let grid = Grid::new(blocks, threads).shared_bytes(stages * stage_bytes);

    let settings = Backward { rows, stages, fraction: 1.0 / width as f32, eps };
    let (dy, x, weight) = (dy.cast()?, x.cast()?, weight.cast()?);
    let mut shares = shares.view_mut(..blocks * width)?;
    let (mut dx, mut shares) = (dx.cast_mut()?, shares.cast_mut()?);
    let launch = kernels::backward::<T, N, K>::launch;
    launch(stream, grid, &dy, &x, &weight, &mut dx, &mut shares, settings).map(|()| blocks)
}
