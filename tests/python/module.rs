//! The uses of `kernite::python` that `examples/python` lacks. `.ci/python` builds this in the
//! project of the manual.

use kernite::prelude::*;
use kernite::python::{self, Array, with_tensor_list, with_tensors};
use pyo3::prelude::*;

#[kernel]
fn polar(z: View2<[f32; 2]>, keep: &[u8], radii: Disjoint<f64>, mut is_upper: Disjoint<u8>) {
    let [width, _] = z.shape();
    for (i, radius) in radii {
        let [re, im] = z[(i % width, i / width)];
        *radius = if keep.is_empty() || keep[i] != 0 { re.hypot(im).into() } else { 0.0 };
        is_upper[i] = u8::from(im > 0.0);
    }
}

#[kernel]
fn add(x: &[Packet<i32, 4>], y: Disjoint<Packet<i32, 4>>) {
    for (i, y) in y {
        (0..4).for_each(|n| y[n] += x[i][n]);
    }
}

#[kernel]
fn rotate(values: &[Slot<i32>]) {
    let next = values[(thread::global_index() + 1) % grid::threads()].get();
    grid::sync();
    values[thread::global_index()].set(next);
}

#[pyfunction]
fn to_polar(z: &Bound<PyAny>, keep: &Bound<PyAny>) -> PyResult<(Array, Array)> {
    with_tensors([("z", z), ("keep", keep)], |stream, [z, keep]| {
        let ([height, width], all) = (z.dims()?, stream.scratch(0)?);
        let keep = if keep.is_none() { all.view(..)? } else { keep.view_as("bool")? };
        let (shape, z) = (z.shape(), z.view_as("complex64")?);
        let (mut radii, mut is_upper) = (stream.scratch(z.len())?, stream.scratch(z.len())?);
        let (grid, z) = (Grid::cover(z.len()), z.shaped((width, height))?);
        polar::launch(stream, grid, z, &keep, &mut radii, &mut is_upper)?;
        Ok((Array::new(radii, shape)?, Array::new_as(is_upper, "bool", shape)?))
    })
}

/// Works on Kernite's default stream, and not on the caller's.
#[pyfunction]
fn sum_aside(out: Bound<PyAny>, terms: Vec<Bound<PyAny>>) -> PyResult<()> {
    let terms = terms.iter().map(|term| ("terms", term));
    let arguments = Vec::from_iter(terms.chain([("out", &out)]));
    with_tensor_list(out.py(), &arguments, |stream, mut terms| {
        let mut out = terms.pop().expect("it is the last");
        let mut out = out.view_mut()?;
        out.zero()?;
        terms.iter().try_for_each(|term| {
            Ok(add::launch(stream.device(), Grid::cover(out.len()), &term.view()?, &mut out)?)
        })
    })
}

#[pyfunction]
fn sort(x: &Bound<PyAny>) -> PyResult<()> {
    with_tensors([("x", x)], |stream, [mut x]| {
        Ok(algorithms::sort::<i32>(stream, &mut *x.view_mut()?)?)
    })
}

#[pyfunction]
fn to_list(x: &Bound<PyAny>) -> PyResult<Vec<i32>> {
    with_tensors([("x", x)], |_, [x]| Ok(x.view()?.to_vec()?))
}

#[pyfunction]
fn rotate_eight(x: &Bound<PyAny>) -> PyResult<()> {
    with_tensors([("x", x)], |stream, [mut x]| {
        Ok(rotate::launch(stream, Grid::new(2, 4), &mut x.view_mut()?)?)
    })
}

#[pyfunction]
fn keep_in_graph(x: &Bound<PyAny>) -> PyResult<()> {
    with_tensors([("x", x)], |stream, [mut x]| {
        let mut x = x.view_mut::<i32>()?;
        Ok(stream.device().capture(|graph| graph.zero(&mut x)).map(drop)?)
    })
}

#[pyfunction]
fn zero_and_panic(x: &Bound<PyAny>) -> PyResult<()> {
    with_tensors([("x", x)], |_, [mut x]| {
        x.view_mut::<i32>()?.zero()?;
        panic!("on the host")
    })
}

/// A total that stays on the device between calls.
#[pyclass]
struct Total(Buffer<Packet<i32, 4>>);

#[pymethods]
impl Total {
    #[new]
    fn new(py: Python<'_>, device: &str) -> PyResult<Self> {
        Ok(Self(python::device(py, device)?.zeroed(1)?))
    }

    fn add(&mut self, x: &Bound<PyAny>) -> PyResult<()> {
        with_tensors([("x", x)], |stream, [x]| {
            Ok(add::launch(stream, Grid::cover(1), &x.view()?, &mut self.0)?)
        })
    }

    fn get(&self, py: Python<'_>) -> PyResult<[i32; 4]> {
        Ok(*py.detach(|| self.0.to_vec())?[0])
    }
}

#[pymodule]
mod blas {
    #[pymodule_export]
    use super::{
        Total, keep_in_graph, rotate_eight, sort, sum_aside, to_list, to_polar, zero_and_panic,
    };
    #[pymodule_export]
    use kernite::python::{KernelPanic, wait};
}
