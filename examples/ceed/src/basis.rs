//! A basis on a device, and its operations.

use std::fmt;

use kernite::prelude::*;

use crate::kernels::{C_B, C_G, MAX_POINTS, Tile, grad, interp};
use crate::{gauss, gauss_lobatto};

/// A one-dimensional basis: for each of `Q` points, a number for each of `P` functions.
#[derive(Debug, Clone, PartialEq)]
pub struct Matrices<const P: usize, const Q: usize> {
    /// The functions' values.
    pub interp: [[f64; P]; Q],
    /// Their derivatives.
    pub grad: [[f64; P]; Q],
}

impl<const P: usize, const Q: usize> Matrices<P, Q> {
    /// The Lagrange polynomials on Gauss-Lobatto nodes, at Gauss points.
    pub fn lagrange() -> Self {
        let (nodes, points) = (gauss_lobatto(P), gauss(Q));
        let value_and_slope = |q: usize, p: usize| {
            let others = nodes.iter().enumerate().filter(|&(other, _)| other != p);
            others.fold((1.0, 0.0), |(value, slope), (_, node)| {
                let (offset, gap) = (points[q] - node, nodes[p] - node);
                (value * offset / gap, (slope * offset + value) / gap)
            })
        };
        let both: [[_; P]; Q] =
            std::array::from_fn(|q| std::array::from_fn(|p| value_and_slope(q, p)));
        Self {
            interp: both.map(|row| row.map(|it| it.0)),
            grad: both.map(|row| row.map(|it| it.1)),
        }
    }
}

/// The tensor product of three copies of a one-dimensional basis, on one device.
///
/// Its kernels are generic, so a crate that uses it says `kernite::embed_kernels!();`.
#[derive(Debug)]
pub struct Basis<const P: usize, const Q: usize> {
    interp: Buffer<f64>,
    grad: Buffer<f64>,
}

impl<const P: usize, const Q: usize> Basis<P, Q> {
    /// Copies `matrices` to `device`.
    pub fn new(device: &Device, matrices: &Matrices<P, Q>) -> Result<Self, Error> {
        const { assert!(0 < P && P <= MAX_POINTS && 0 < Q && Q <= MAX_POINTS, "P and Q are 1 to 16") };
        let interp = device.upload(matrices.interp.as_flattened())?;
        Ok(Self { interp, grad: device.upload(matrices.grad.as_flattened())? })
    }

    /// Evaluates at the points the field that has the values `u` at the nodes.
    pub fn interp(&self, u: &DeviceSlice<f64>, v: &mut DeviceSlice<f64>) -> Result<(), Error> {
        let grid = Tile::<P, Q>::grid(Self::elements(u, v, 1)?, 1);
        let device = self.interp.device();
        let _constants = device.lock_constants();
        C_B.copy_from(device, &self.interp)?;
        Ok(interp::<P, Q>::launch(device, grid, u, v)?)
    }

    /// Evaluates its gradient: all the derivatives along x, then along y, then along z.
    pub fn grad(&self, u: &DeviceSlice<f64>, v: &mut DeviceSlice<f64>) -> Result<(), Error> {
        let (grid, third) = (Tile::<P, Q>::grid(Self::elements(u, v, 3)?, 3), v.len() / 3);
        let (mut dx, mut rest) = v.split_at_mut(third)?;
        let (mut dy, mut dz) = rest.split_at_mut(third)?;
        let device = self.interp.device();
        let _constants = device.lock_constants();
        C_B.copy_from(device, &self.interp)?;
        C_G.copy_from(device, &self.grad)?;
        Ok(grad::<P, Q>::launch(device, grid, u, &mut dx, &mut dy, &mut dz)?)
    }

    fn elements(
        u: &DeviceSlice<f64>,
        v: &DeviceSlice<f64>,
        outputs: usize,
    ) -> Result<usize, Error> {
        let (nodes, points) = (P.pow(3), outputs * Q.pow(3));
        let elements = u.len() / nodes;
        if u.len() == elements * nodes && v.len() == elements * points {
            return Ok(elements);
        }
        Err(Error::Length(format!(
            "an element has {nodes} inputs and {points} outputs, which does not fit {} and {}",
            u.len(),
            v.len()
        )))
    }
}

/// Why an operation did not run.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// The vectors do not hold the same number of whole elements.
    Length(String),
    /// The device refused or failed.
    Device(kernite::Error),
}

impl From<kernite::Error> for Error {
    fn from(error: kernite::Error) -> Self {
        Self::Device(error)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Length(message) => f.write_str(message),
            Self::Device(error) => error.fmt(f),
        }
    }
}

impl std::error::Error for Error {}
