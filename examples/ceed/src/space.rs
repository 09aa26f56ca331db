//! Operators that are made of a restriction, a basis and a pointwise function.

use std::marker::PhantomData;

use kernite::Stream;
use kernite::prelude::*;

use crate::constants::with_constants;
use crate::error::{check_length, whole};
use crate::kernels::tuned::{self, Layout};
use crate::kernels::untuned::{self, Sizes};
use crate::tuning::{Job, Tuning, Usual};
use crate::{Basis, Field, MAX_SIZE, Real, Restriction, Result};

/// A basis on each element of a mesh.
///
/// Its operations are one kernel each, with your function compiled in. The function takes an array
/// with a [`Field`] for each of the `C` components of `u`, and that type chooses between values,
/// gradients and both. It may capture values, but no references.
///
/// A function's data has `N` numbers for each point, ordered by element, then by number, then by
/// point.
#[derive(Debug)]
pub struct Space<'a, T, const DIM: usize, S = Usual> {
    basis: &'a Basis<T, DIM, S>,
    restriction: &'a Restriction,
    elements: usize,
}

impl<'a, T: Real, const DIM: usize, S: Tuning> Space<'a, T, DIM, S> {
    /// The space of `basis` on the elements of `restriction`.
    pub fn new(basis: &'a Basis<T, DIM, S>, restriction: &'a Restriction) -> Result<Self> {
        let indices = restriction.indices.len();
        let elements = whole("the restriction", indices, basis.nodes(), "element")?;
        Ok(Self { basis, restriction, elements })
    }

    /// The basis of each element.
    pub fn basis(&self) -> &'a Basis<T, DIM, S> {
        self.basis
    }

    /// Makes data from `u` and the quadrature weight at each point.
    ///
    /// Where `u` is the mesh's coordinates, its gradients are the rows of the Jacobian matrix.
    pub fn tabulate<In: Field<T, DIM>, const C: usize, const N: usize>(
        &self,
        stream: &Stream,
        function: impl Fn([In; C], T) -> [T; N] + Copy + Send + Sync + 'static,
        u: &DeviceSlice<T>,
    ) -> Result<Buffer<T>> {
        const { assert!(C > 0, "a function takes at least one component") };
        check_length("the input", u.len(), C * self.restriction.nodes())?;
        let mut data = stream.device().zeroed(self.elements * N * self.basis.points())?;
        let call = self.call(stream, function, &self.basis.weights, u, &mut data);
        self.run(stream, In::HAS_GRADIENT, Tabulate::<_, In, C, N>(call, PhantomData))?;
        Ok(data)
    }

    /// Sets `v` to the integrals of the test functions against what `function` makes of `u`.
    pub fn apply<In: Field<T, DIM>, Out: Field<T, DIM>, const C: usize, const N: usize>(
        &self,
        stream: &Stream,
        function: impl Fn([In; C], [T; N]) -> [Out; C] + Copy + Send + Sync + 'static,
        data: &DeviceSlice<T>,
        u: &DeviceSlice<T>,
        v: &mut DeviceSlice<T>,
    ) -> Result<()> {
        self.check_lengths(C, N, data, u, v)?;
        stream.zero(v)?;
        self.apply_add(stream, function, data, u, v)
    }

    /// Like [`apply`](Self::apply), but adds to `v`.
    pub fn apply_add<In: Field<T, DIM>, Out: Field<T, DIM>, const C: usize, const N: usize>(
        &self,
        stream: &Stream,
        function: impl Fn([In; C], [T; N]) -> [Out; C] + Copy + Send + Sync + 'static,
        data: &DeviceSlice<T>,
        u: &DeviceSlice<T>,
        v: &mut DeviceSlice<T>,
    ) -> Result<()> {
        const { assert!(C > 0, "a function takes at least one component") };
        self.check_lengths(C, N, data, u, v)?;
        let job = Apply::<_, In, Out, C, N>(self.call(stream, function, data, u, v), PhantomData);
        self.run(stream, In::HAS_GRADIENT || Out::HAS_GRADIENT, job)
    }

    fn check_lengths(
        &self,
        components: usize,
        numbers: usize,
        data: &DeviceSlice<T>,
        u: &DeviceSlice<T>,
        v: &DeviceSlice<T>,
    ) -> Result<()> {
        check_length("the data", data.len(), self.elements * numbers * self.basis.points())?;
        check_length("the input", u.len(), components * self.restriction.nodes())?;
        check_length("the output", v.len(), u.len())
    }

    fn call<'call, F>(
        &'call self,
        stream: &'call Stream,
        function: F,
        data: &'call DeviceSlice<T>,
        u: &'call DeviceSlice<T>,
        v: &'call mut DeviceSlice<T>,
    ) -> Call<'call, T, F, DIM> {
        let (elements, indices) = (self.elements, &self.restriction.indices);
        Call { stream, elements, function, matrices: self.basis.on_device(), indices, data, u, v }
    }

    fn run(&self, stream: &Stream, has_gradient: bool, job: impl Job) -> Result<()> {
        let basis = self.basis;
        with_constants(stream, &basis.interp, has_gradient.then_some(&basis.grad), || {
            basis.dispatch(job)
        })
    }
}

/// The arguments of either kernel.
struct Call<'a, T, F, const DIM: usize> {
    stream: &'a Stream,
    elements: usize,
    function: F,
    /// B and G, for the untuned kernels.
    matrices: [&'a DeviceSlice<T>; 2],
    indices: &'a DeviceSlice<u32>,
    data: &'a DeviceSlice<T>,
    u: &'a DeviceSlice<T>,
    v: &'a mut DeviceSlice<T>,
}

struct Tabulate<Call, In, const C: usize, const N: usize>(Call, PhantomData<In>);

impl<T, F, In, const DIM: usize, const C: usize, const N: usize> Job
    for Tabulate<Call<'_, T, F, DIM>, In, C, N>
where
    T: Real,
    F: Fn([In; C], T) -> [T; N] + Copy + Send + Sync + 'static,
    In: Field<T, DIM>,
{
    fn tuned<const P: usize, const Q: usize>(self) -> Result<()> {
        let Call { stream, elements, function, indices, data: weights, u, v, .. } = self.0;
        let layout = Layout { elements };
        let grid = layout.grid::<T>(if In::HAS_GRADIENT { DIM } else { 1 });
        let launch = tuned::tabulate::<T, In, C, N, DIM, P, Q>::launch;
        Ok(launch(stream, grid, layout, function, indices, weights, u, v)?)
    }

    fn untuned<const LEAST: usize, const MOST: usize>(self, p: usize, q: usize) -> Result<()> {
        // Data is made once, so two classes do: one for a mesh's low order, and one for the rest.
        if const { MOST <= 4 } {
            self.0.tabulate_untuned::<In, C, N, 1, 4>(p, q)
        } else {
            self.0.tabulate_untuned::<In, C, N, 1, MAX_SIZE>(p, q)
        }
    }
}

impl<T: Real, F: Copy + Send + Sync + 'static, const DIM: usize> Call<'_, T, F, DIM> {
    fn tabulate_untuned<
        In: Field<T, DIM>,
        const C: usize,
        const N: usize,
        const LEAST: usize,
        const MOST: usize,
    >(
        self,
        p: usize,
        q: usize,
    ) -> Result<()>
    where
        F: Fn([In; C], T) -> [T; N],
    {
        let Call { stream, elements, function, matrices: [b, g], indices, data: weights, u, v } =
            self;
        let sizes = Sizes::new(p, q, elements);
        let launch = untuned::tabulate::<T, In, C, N, DIM, LEAST, MOST>::launch;
        Ok(launch(
            stream,
            sizes.grid::<T>(In::HAS_GRADIENT),
            sizes,
            b,
            g,
            function,
            indices,
            weights,
            u,
            v,
        )?)
    }
}

struct Apply<Call, In, Out, const C: usize, const N: usize>(Call, PhantomData<(In, Out)>);

impl<T, F, In, Out, const DIM: usize, const C: usize, const N: usize> Job
    for Apply<Call<'_, T, F, DIM>, In, Out, C, N>
where
    T: Real,
    F: Fn([In; C], [T; N]) -> [Out; C] + Copy + Send + Sync + 'static,
    In: Field<T, DIM>,
    Out: Field<T, DIM>,
{
    fn tuned<const P: usize, const Q: usize>(self) -> Result<()> {
        let Call { stream, elements, function, indices, data, u, v, .. } = self.0;
        let layout = Layout { elements };
        let grid = layout.grid::<T>(if In::HAS_GRADIENT || Out::HAS_GRADIENT { DIM } else { 1 });
        let launch = tuned::apply::<T, In, Out, C, N, DIM, P, Q>::launch;
        Ok(launch(stream, grid, layout, function, indices, data, u, v)?)
    }

    fn untuned<const LEAST: usize, const MOST: usize>(self, p: usize, q: usize) -> Result<()> {
        let Call { stream, elements, function, matrices: [b, g], indices, data, u, v } = self.0;
        let sizes = Sizes::new(p, q, elements);
        let grid = sizes.grid::<T>(In::HAS_GRADIENT || Out::HAS_GRADIENT);
        let launch = untuned::apply::<T, In, Out, C, N, DIM, LEAST, MOST>::launch;
        Ok(launch(stream, grid, sizes, b, g, function, indices, data, u, v)?)
    }
}
