//! The Poisson operator of CEED's third bake-off problem, as a Python class.

use kernite::prelude::*;
use kernite::python::{self, Array, with_tensors};
use kernite_ceed::bakeoff::BoxMesh;
use kernite_ceed::tuning::{NoOthers, Pair};
use kernite_ceed::{Basis, Error, Matrices, Quadrature, Restriction, Space};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

/// The nodes and the points along an axis for degrees 2 and 4, and those of their meshes.
type Fields = Pair<3, 4, Pair<5, 6, NoOthers>>;
type Meshes = Pair<2, 4, Pair<2, 6, NoOthers>>;

/// The stiffness matrix of `side`³ elements of `degree` 2 or 4 on a deformed unit cube.
///
/// It stays on `device`: `cpu`, `cuda:N` or `hip:N`.
#[pyclass(frozen, module = "kernite_ops")]
pub struct Poisson {
    device: Device,
    mesh: BoxMesh,
    side: usize,
    basis: Basis<f64, 3, Fields>,
    nodes: Restriction,
    operator: kernite_ceed::Poisson<f64, 3>,
}

impl Poisson {
    fn assemble(device: Device, side: usize, degree: usize) -> kernite_ceed::Result<Self> {
        let matrices = |p| Matrices::lagrange(p, degree + 2, Quadrature::Gauss);
        let mesh = BoxMesh::new([side; 3])?;
        let (nodes, corners) =
            (mesh.restriction(&device, degree + 1)?, mesh.restriction(&device, 2)?);
        let linear = Basis::<f64, 3, Meshes>::new(&device, &matrices(2)?)?;
        let (geometry, coordinates) = (Space::new(&linear, &corners)?, mesh.coordinates(&device)?);
        let operator =
            kernite_ceed::Poisson::new(&device.default_stream(), &geometry, &coordinates)?;
        let basis = Basis::new(&device, &matrices(degree + 1)?)?;
        device.wait()?;
        Ok(Self { device, mesh, side, basis, nodes, operator })
    }
}

#[pymethods]
impl Poisson {
    #[new]
    #[pyo3(signature = (side, degree, device = "cpu"))]
    fn new(py: Python<'_>, side: usize, degree: usize, device: &str) -> PyResult<Self> {
        if ![2, 4].contains(&degree) {
            return Err(PyValueError::new_err(format!("`degree` is {degree}, and must be 2 or 4")));
        }
        let device = python::device(py, device)?;
        py.detach(|| Self::assemble(device, side, degree)).map_err(exception)
    }

    /// The number of nodes, which are numbered with x fastest.
    #[getter]
    fn size(&self) -> usize {
        self.nodes.nodes()
    }

    /// The coordinates of the elements' corners, by `[axis, z, y, x]`.
    fn corners(&self, py: Python<'_>) -> PyResult<Array> {
        let coordinates = py.detach(|| self.mesh.coordinates(&self.device)).map_err(exception)?;
        Array::new(coordinates, &[3, self.side + 1, self.side + 1, self.side + 1])
    }

    /// Sets `v` to the matrix times `u`.
    fn apply(&self, u: &Bound<PyAny>, v: &Bound<PyAny>) -> PyResult<()> {
        with_tensors([("u", u), ("v", v)], |stream, [u, mut v]| {
            if *stream.device() != self.device {
                let (theirs, ours) = (stream.device().info().id(), self.device.info().id());
                let message = format!("`u` is on {theirs}, but the operator is on {ours}");
                return Err(PyValueError::new_err(message));
            }
            u.check_shape(&[self.size()])?;
            v.check_shape(&[self.size()])?;
            let (u, mut v) = (u.view()?, v.view_mut()?);
            let space = Space::new(&self.basis, &self.nodes).map_err(exception)?;
            self.operator.apply(stream, &space, &u, &mut v).map_err(exception)
        })
    }
}

fn exception(error: Error) -> PyErr {
    match error {
        Error::Device(error) => error.into(),
        other => PyValueError::new_err(other.to_string()),
    }
}
