//! A basis on a device, and its operations.

use std::convert::identity;
use std::marker::PhantomData;

use kernite::Stream;
use kernite::prelude::*;

use crate::constants::{DeviceMatrix, with_constants};
use crate::error::{check_length, whole};
use crate::kernels::entrywise::weight;
use crate::kernels::field::Parts;
use crate::kernels::tuned::{self, Layout};
use crate::kernels::untuned::{self, Sizes};
use crate::tuning::{Job, Tuning, Usual};
use crate::{Gradient, Matrices, Real, Result, Value};

/// The tensor product of `DIM` copies of a one-dimensional basis, on one device.
///
/// A vector holds whole elements, one after another, and several components count as further
/// elements. A gradient holds all the derivatives along x, then along y, then along z, in reference
/// coordinates. An operation overwrites `v` and need not wait. The transposes apply no weights.
///
/// `S` lists the sizes that are [tuned](crate::tuning).
#[derive(Debug)]
pub struct Basis<T, const DIM: usize, S = Usual> {
    matrices: Matrices,
    pub(crate) interp: DeviceMatrix<T>,
    pub(crate) grad: DeviceMatrix<T>,
    pub(crate) weights: Buffer<T>,
    collocated_grad: Option<DeviceMatrix<T>>,
    tuning: PhantomData<S>,
}

/// The arguments of the operation `O`.
struct Call<'a, O, T, const DIM: usize> {
    operation: PhantomData<O>,
    stream: &'a Stream,
    elements: usize,
    /// B and G, for the untuned kernel.
    matrices: [&'a DeviceSlice<T>; 2],
    u: &'a DeviceSlice<T>,
    v: &'a mut DeviceSlice<T>,
}

/// Defines each operation by its tuned kernel, with the layout and the number of that one's tiles,
/// and by its untuned kernel.
macro_rules! operations {
    ($($name:ident: $tuned:ident($tiles:path, $count:expr), $untuned:ident($field:ty);)*) => {$(
        enum $name {}

        impl<T: Real, const DIM: usize> Job for Call<'_, $name, T, DIM> {
            fn tuned<const P: usize, const Q: usize>(self) -> Result<()> {
                let layout = Layout { elements: self.elements };
                let grid = $tiles(layout).grid::<T>($count);
                Ok(tuned::$tuned::<T, DIM, P, Q>::launch(self.stream, grid, layout, self.u, self.v)?)
            }

            fn untuned<const LEAST: usize, const MOST: usize>(self, p: usize, q: usize) -> Result<()> {
                let (sizes, [b, g]) = (Sizes::new(p, q, self.elements), self.matrices);
                let launch = untuned::$untuned::<T, $field, DIM, LEAST, MOST>::launch;
                Ok(launch(self.stream, sizes.grid::<T>(<$field as Parts<T, DIM>>::HAS_GRADIENT), sizes, b, g, self.u, self.v)?)
            }
        }
    )*};
}

operations! {
    Interp: interp(identity, 1), to_points(Value<T>);
    InterpTranspose: interp_transpose(identity, 1), to_nodes(Value<T>);
    Grad: grad(identity, DIM), to_points(Gradient<T, DIM>);
    GradTranspose: grad_transpose(identity, DIM), to_nodes(Gradient<T, DIM>);
    Collocated: collocated_grad(Layout::collocated, 1), to_points(Gradient<T, DIM>);
    CollocatedTranspose:
        collocated_grad_transpose(Layout::collocated, 1), to_nodes(Gradient<T, DIM>);
}

impl<T: Real, const DIM: usize, S: Tuning> Basis<T, DIM, S> {
    /// Copies `matrices` to `device`.
    pub fn new(device: &Device, matrices: &Matrices) -> Result<Self> {
        const { assert!(1 <= DIM && DIM <= 3, "a basis has 1, 2 or 3 dimensions") };
        let upload = |entries: &[f64]| DeviceMatrix::new(device, entries, matrices.q());
        let weights = Vec::from_iter(matrices.weights().iter().copied().map(T::nearest));
        Ok(Self {
            matrices: matrices.clone(),
            interp: upload(matrices.interp())?,
            grad: upload(matrices.grad())?,
            weights: device.upload(&weights)?,
            collocated_grad: matrices.collocated_grad().ok().map(|d| upload(&d)).transpose()?,
            tuning: PhantomData,
        })
    }

    /// The one-dimensional basis.
    pub fn matrices(&self) -> &Matrices {
        &self.matrices
    }

    /// The nodes of one element.
    pub fn nodes(&self) -> usize {
        self.matrices.p().pow(DIM as u32)
    }

    /// The quadrature points of one element.
    pub fn points(&self) -> usize {
        self.matrices.q().pow(DIM as u32)
    }

    /// Evaluates at the points the field that has the values `u` at the nodes.
    pub fn interp(
        &self,
        stream: &Stream,
        u: &DeviceSlice<T>,
        v: &mut DeviceSlice<T>,
    ) -> Result<()> {
        self.run::<Interp>(stream, [self.nodes(), self.points()], None, u, v)
    }

    /// The transpose of [`interp`](Self::interp).
    pub fn interp_transpose(
        &self,
        stream: &Stream,
        u: &DeviceSlice<T>,
        v: &mut DeviceSlice<T>,
    ) -> Result<()> {
        let sizes = [self.points(), self.nodes()];
        self.run::<InterpTranspose>(stream, sizes, None, u, v)
    }

    /// Evaluates the field's gradient at the points.
    pub fn grad(&self, stream: &Stream, u: &DeviceSlice<T>, v: &mut DeviceSlice<T>) -> Result<()> {
        let sizes = [self.nodes(), DIM * self.points()];
        self.run::<Grad>(stream, sizes, Some(&self.grad), u, v)
    }

    /// The transpose of [`grad`](Self::grad), which sums over the directions.
    pub fn grad_transpose(
        &self,
        stream: &Stream,
        u: &DeviceSlice<T>,
        v: &mut DeviceSlice<T>,
    ) -> Result<()> {
        let sizes = [DIM * self.points(), self.nodes()];
        self.run::<GradTranspose>(stream, sizes, Some(&self.grad), u, v)
    }

    /// The same gradient, by interpolating and then applying [`Matrices::collocated_grad`].
    ///
    /// Sizes that are not tuned take the steps of [`grad`](Self::grad).
    pub fn collocated_grad(
        &self,
        stream: &Stream,
        u: &DeviceSlice<T>,
        v: &mut DeviceSlice<T>,
    ) -> Result<()> {
        let (sizes, d) = ([self.nodes(), DIM * self.points()], self.square_grad()?);
        self.run::<Collocated>(stream, sizes, Some(d), u, v)
    }

    /// The transpose of [`collocated_grad`](Self::collocated_grad).
    pub fn collocated_grad_transpose(
        &self,
        stream: &Stream,
        u: &DeviceSlice<T>,
        v: &mut DeviceSlice<T>,
    ) -> Result<()> {
        let (sizes, d) = ([DIM * self.points(), self.nodes()], self.square_grad()?);
        self.run::<CollocatedTranspose>(stream, sizes, Some(d), u, v)
    }

    /// Writes each point's quadrature weight, for as many elements as `v` holds.
    pub fn weight(&self, stream: &Stream, v: &mut DeviceSlice<T>) -> Result<()> {
        whole("the output", v.len(), self.points(), "element")?;
        let grid = Grid::cover(v.len());
        Ok(weight::<T, DIM>::launch(stream, grid, &self.weights, v)?)
    }

    /// B and G, by rows.
    pub(crate) fn on_device(&self) -> [&DeviceSlice<T>; 2] {
        [&self.interp.entries, &self.grad.entries]
    }

    pub(crate) fn dispatch(&self, job: impl Job) -> Result<()> {
        S::dispatch::<DIM>(self.matrices.p(), self.matrices.q(), job)
    }

    /// Launches `O`, which takes `inputs` to `outputs` in each element, with `g` in `C_G`.
    fn run<'a, O>(
        &'a self,
        stream: &'a Stream,
        [inputs, outputs]: [usize; 2],
        g: Option<&DeviceMatrix<T>>,
        u: &'a DeviceSlice<T>,
        v: &'a mut DeviceSlice<T>,
    ) -> Result<()>
    where
        Call<'a, O, T, DIM>: Job,
    {
        let elements = whole("the input", u.len(), inputs, "element")?;
        check_length("the output", v.len(), elements * outputs)?;
        let matrices = self.on_device();
        let call = Call::<O, T, DIM> { operation: PhantomData, stream, elements, matrices, u, v };
        with_constants(stream, &self.interp, g, || self.dispatch(call))
    }

    fn square_grad(&self) -> Result<&DeviceMatrix<T>> {
        let reason = || self.matrices.collocated_grad().expect_err("it failed in `new`");
        self.collocated_grad.as_ref().ok_or_else(reason)
    }
}
