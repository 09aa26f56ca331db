//! The least that a kernel needs to be called from Python.

use kernite::prelude::*;
use kernite::python::{Array, with_tensors};
use pyo3::prelude::*;

#[kernel]
fn gather(table: &[f32], indices: &[i32], values: Disjoint<f32>) {
    for (i, value) in values {
        *value = table[indices[i] as usize];
    }
}

/// Returns `table[indices]`. An index that is out of range makes the kernel panic.
#[pyfunction]
pub fn take(table: &Bound<PyAny>, indices: &Bound<PyAny>) -> PyResult<Array> {
    with_tensors([("table", table), ("indices", indices)], |stream, [table, indices]| {
        let (shape, table, indices) = (indices.shape(), table.view()?, indices.view()?);
        let mut values = stream.scratch(indices.len())?;
        gather::launch(stream, Grid::cover(values.len()), &table, &indices, &mut values)?;
        Array::new(values, shape)
    })
}
