//! CEED's bake-off problems, solved by conjugate gradients on a deformed cube.

mod conjugate_gradients;
mod manufactured;
mod mesh;
mod ranks;
mod vectors;

use std::time::{Duration, Instant};

use kernite::prelude::*;

use self::manufactured::Manufactured;
pub use self::mesh::BoxMesh;
pub use self::ranks::{OneRank, Ranks};
use self::vectors::Vectors;
use crate::tuning::{RunTime, Tuning};
use crate::{Basis, Error, MAX_SIZE, Mass, Matrices, Poisson, Quadrature, Result, Space};

/// A bake-off problem.
pub trait Problem {
    /// Whether it is Poisson's equation with zero on the boundary, or else an L² projection.
    const IS_POISSON: bool;
    /// The rule that integrates it.
    const QUADRATURE: Quadrature;
    /// How many more points than nodes lie along an axis.
    const EXTRA_POINTS: usize;
}

/// The mass matrix, with Q = P + 1 Gauss points.
#[derive(Debug)]
pub struct Bp1;

/// Poisson's equation, with Q = P + 1 Gauss points.
#[derive(Debug)]
pub struct Bp3;

/// Poisson's equation, with the Gauss-Lobatto nodes as its points.
#[derive(Debug)]
pub struct Bp5;

impl Problem for Bp1 {
    const IS_POISSON: bool = false;
    const QUADRATURE: Quadrature = Quadrature::Gauss;
    const EXTRA_POINTS: usize = 1;
}

impl Problem for Bp3 {
    const IS_POISSON: bool = true;
    const QUADRATURE: Quadrature = Quadrature::Gauss;
    const EXTRA_POINTS: usize = 1;
}

impl Problem for Bp5 {
    const IS_POISSON: bool = true;
    const QUADRATURE: Quadrature = Quadrature::GaussLobatto;
    const EXTRA_POINTS: usize = 0;
}

/// How finely to solve.
#[derive(Debug, Clone, Copy)]
pub struct Settings {
    /// The degree of the polynomials, which is P − 1.
    pub degree: usize,
    /// The elements along each edge of the cube.
    pub side: usize,
    /// The norm of the residual to stop at, as a share of the first.
    pub tolerance: f64,
    /// The most iterations.
    pub max_iterations: usize,
}

/// What a solve came to. Every rank gets the same, but for the time.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Report {
    /// The nodes of the whole mesh, with those on its boundary.
    pub dofs: usize,
    /// The iterations that were made.
    pub iterations: usize,
    /// The norm of the last residual, as a share of the first.
    pub residual: f64,
    /// The L² norm of the difference from the manufactured solution.
    pub error: f64,
    /// The time of the iterations alone.
    pub time: Duration,
}

impl Report {
    /// Billions of degrees of freedom times iterations, in each second.
    pub fn gdofs_per_second(&self) -> f64 {
        self.dofs as f64 * self.iterations as f64 / self.time.as_secs_f64() / 1e9
    }
}

/// Solves the problem `B` with the tuning `S`. Each of `ranks` makes the call, with its own device.
///
/// `progress` hears the number of each iteration and its residual.
pub fn solve<B: Problem, S: Tuning>(
    device: &Device,
    ranks: &dyn Ranks,
    settings: &Settings,
    progress: &mut dyn FnMut(usize, f64),
) -> Result<Report> {
    let (degree, highest) = (settings.degree, MAX_SIZE - 1 - B::EXTRA_POINTS);
    if !(1..=highest).contains(&degree) {
        return Err(Error::Size(format!(
            "the degree is {degree}, and must be from 1 to {highest}, for up to {MAX_SIZE} points \
             along an axis"
        )));
    }
    let (p, q) = (degree + 1, degree + 1 + B::EXTRA_POINTS);
    // The error is unusually small at the problem's own points, so a finer rule measures it.
    let finer = MAX_SIZE.min(p + 2);
    let mesh = BoxMesh::new([settings.side; 3])?.part(ranks.rank(), ranks.count())?;
    let factors = if B::IS_POISSON { 6 } else { 1 } * q.pow(3);
    check_memory(device, &mesh, p, factors.max(2 * finer.pow(3)))?;

    let (stream, nodes) = (&device.default_stream(), mesh.restriction(device, p)?);
    let (corners, coordinates) = (mesh.restriction(device, 2)?, mesh.coordinates(device)?);
    let manufactured =
        Manufactured { corners: &corners, coordinates: &coordinates, nodes: &nodes, p };
    let mut vectors = Vectors::new(device, ranks, &mesh, p, B::IS_POISSON)?;
    let mut load = manufactured.load(q, B::QUADRATURE, B::IS_POISSON)?;
    vectors.assemble(&mut load)?;

    let linear = Basis::<f64, 3, RunTime>::new(device, &Matrices::lagrange(2, q, B::QUADRATURE)?)?;
    let basis = Basis::<f64, 3, S>::new(device, &Matrices::lagrange(p, q, B::QUADRATURE)?)?;
    let (geometry, space) = (Space::new(&linear, &corners)?, Space::new(&basis, &nodes)?);
    let operator: Box<conjugate_gradients::Operator> = if B::IS_POISSON {
        let poisson = Poisson::new(stream, &geometry, &coordinates)?;
        Box::new(move |u, v| poisson.apply(stream, &space, u, v))
    } else {
        let mass = Mass::new(stream, &geometry, &coordinates)?;
        Box::new(move |u, v| mass.apply(stream, &space, u, v))
    };

    // A first iteration loads the kernels, which is no part of the time.
    let (mut u, once) = (device.zeroed(load.len())?, Settings { max_iterations: 1, ..*settings });
    let copy = load.to_device(device)?;
    conjugate_gradients::solve(&*operator, &mut vectors, &once, copy, &mut u, &mut |_, _| ())?;
    u.zero()?;
    device.wait()?;
    let start = Instant::now();
    let (iterations, residual) =
        conjugate_gradients::solve(&*operator, &mut vectors, settings, load, &mut u, progress)?;
    let time = start.elapsed();
    drop(operator);

    // The test functions sum to one, so the integrals against them sum to that of the square.
    let squares = manufactured.squared_error(finer, &u)?;
    u.fill(1.0)?;
    let mut square = device.zeroed(1)?;
    vectors.dot_unassembled(&squares, &u, &mut square)?;
    let error = square.to_vec()?[0].sqrt();
    Ok(Report { dofs: (settings.side * degree + 1).pow(3), iterations, residual, error, time })
}

/// Refuses a mesh that cannot fit, before the host builds its indices.
///
/// An element has its share of four vectors, its indices, and this many `numbers` at its points.
fn check_memory(device: &Device, mesh: &BoxMesh, p: usize, numbers: usize) -> Result<()> {
    let per_element = 4 * 8 * (p - 1).pow(3) + 4 * p.pow(3) + 8 * numbers;
    let needed = mesh.elements() as f64 * per_element as f64 / 1e9;
    let free = device.free_bytes()? as f64 / 1e9;
    if needed <= free {
        return Ok(());
    }
    Err(Error::Size(format!("the mesh needs {needed:.1} GB, and {device} has {free:.1} GB free")))
}
