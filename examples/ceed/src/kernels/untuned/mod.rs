//! Kernels whose P and Q are arguments.
//!
//! A thread owns a line of an element, as in the [tuned](super::tuned) kernels. Registers cannot be
//! indexed at run time, so they hold only lines of nodes, padded with zeros to a constant length.
//! Points are made or used one at a time, in a loop.

mod sizes;
mod span;
mod tensor;

use std::array;

use kernite::Pod;
use kernite::hint::{load_streaming, unroll};
use kernite::prelude::*;

pub use self::sizes::Sizes;
use self::tensor::Columns;
use super::component;
use super::entrywise::weight_of;
use super::field::Field;
use super::real::Real;

/// Interpolates if `F` is a value, and otherwise takes the gradient.
#[kernel]
pub fn to_points<
    T: Real,
    F: Field<T, DIM>,
    const DIM: usize,
    const LEAST: usize,
    const MOST: usize,
>(
    sizes: Sizes<DIM, LEAST, MOST>,
    b: &[T],
    g: &[T],
    u: &[T],
    v: &[Slot<T>],
) {
    let nodes = sizes.load_nodes(u, |value| *value);
    sizes.load_matrices(b, F::HAS_GRADIENT.then_some(g));
    let columns = sizes.columns::<T, F>(nodes);
    let Some(lines) = sizes.field_lines::<T, F, _>(v) else { return };
    for layer in sizes.steps() {
        let (value, gradient) = sizes.evaluate::<T, F>(&columns, layer).into_parts();
        let entry = |axis: usize| lines[axis](layer);
        if F::HAS_VALUE {
            entry(0).set(value);
        } else {
            (0..DIM).for_each(|axis| entry(axis).set(gradient[axis]));
        }
    }
}

/// The transpose of [`to_points()`].
#[kernel]
pub fn to_nodes<
    T: Real,
    F: Field<T, DIM>,
    const DIM: usize,
    const LEAST: usize,
    const MOST: usize,
>(
    sizes: Sizes<DIM, LEAST, MOST>,
    b: &[T],
    g: &[T],
    u: &[T],
    v: &[Slot<T>],
) {
    let loader = || {
        let lines = sizes.field_lines::<T, F, _>(u)?;
        Some(move |layer| {
            let derivative =
                |axis: usize| if F::HAS_GRADIENT { *lines[axis](layer) } else { T::zero() };
            F::from_parts(*lines[0](layer), array::from_fn(derivative))
        })
    };
    let first = loader().map(|load| [0, 1].map(load));
    sizes.load_matrices(b, F::HAS_GRADIENT.then_some(g));
    block::sync();

    let mut columns = [[T::zero(); MOST]; DIM];
    if let Some((first, load)) = first.zip(loader()) {
        read_ahead(sizes.q(), first, load, |layer, field| {
            sizes.integrate(field, layer, &mut columns)
        });
    }
    let sums = sizes.columns_transpose::<T, F>(columns);
    if let Some(entry) = sizes.nodes().map(|nodes| nodes.of(v)) {
        sizes.for_each_node(sums, |node, sum| entry(node).set(sum));
    }
}

/// What [`tuned::apply`](super::tuned::apply()) does.
#[allow(clippy::too_many_arguments)]
#[kernel]
pub fn apply<
    T: Real,
    In: Field<T, DIM>,
    Out: Field<T, DIM>,
    const C: usize,
    const N: usize,
    const DIM: usize,
    const LEAST: usize,
    const MOST: usize,
>(
    sizes: Sizes<DIM, LEAST, MOST>,
    b: &[T],
    g: &[T],
    function: impl Fn([In; C], [T; N]) -> [Out; C],
    indices: &[u32],
    data: &[T],
    u: &[T],
    v: &[Slot<T>],
) {
    let own_indices = sizes.load_nodes(indices, |index| *index);
    let loader = || {
        sizes.numbers::<_, N>(data).map(|numbers| move |layer| numbers(layer).map(load_streaming))
    };
    let first = loader().map(|load| [0, 1].map(load));
    sizes.load_matrices(b, (In::HAS_GRADIENT || Out::HAS_GRADIENT).then_some(g));
    let inputs = sizes.gather::<T, In, C>(own_indices, u);

    let mut outputs = [[[T::zero(); MOST]; DIM]; C];
    if let Some((first, load)) = first.zip(loader()) {
        read_ahead(sizes.q(), first, load, |layer, numbers| {
            let fields = function(array::from_fn(|c| sizes.evaluate(&inputs[c], layer)), numbers);
            (0..C).for_each(|c| sizes.integrate(fields[c], layer, &mut outputs[c]));
        });
    }

    // To load these again spares the loop above their registers.
    let indices = sizes.load_nodes(indices, load_streaming);
    for (c, columns) in outputs.into_iter().enumerate() {
        if c > 0 && DIM > 1 {
            block::sync();
        }
        let (sums, v) = (sizes.columns_transpose::<T, Out>(columns), component::<_, C>(v, c));
        if let Some(indices) = indices {
            sizes.for_each_node(sums, |node, sum| {
                sum.add_atomically(&v[indices[node as usize] as usize])
            });
        }
    }
}

/// What [`tuned::tabulate`](super::tuned::tabulate()) does.
#[allow(clippy::too_many_arguments)]
#[kernel]
pub fn tabulate<
    T: Real,
    In: Field<T, DIM>,
    const C: usize,
    const N: usize,
    const DIM: usize,
    const LEAST: usize,
    const MOST: usize,
>(
    sizes: Sizes<DIM, LEAST, MOST>,
    b: &[T],
    g: &[T],
    function: impl Fn([In; C], T) -> [T; N],
    indices: &[u32],
    weights: &[T],
    u: &[T],
    data: &[Slot<T>],
) {
    sizes.load_matrices(b, In::HAS_GRADIENT.then_some(g));
    let inputs = sizes.gather::<T, In, C>(sizes.load_nodes(indices, |index| *index), u);
    let Some((points, numbers)) = sizes.points(1).zip(sizes.numbers::<_, N>(data)) else { return };
    for layer in sizes.steps() {
        let fields = array::from_fn(|c| sizes.evaluate(&inputs[c], layer));
        let values = function(
            fields,
            weight_of::<T, DIM>(weights, points.start + (layer * points.step) as usize),
        );
        numbers(layer).into_iter().zip(values).for_each(|(cell, value)| cell.set(value));
    }
}

impl<const DIM: usize, const LEAST: usize, const MOST: usize> Sizes<DIM, LEAST, MOST> {
    fn load_nodes<E: Pod>(self, vector: &[E], load: impl Fn(&E) -> E) -> Option<[E; MOST]> {
        let entry = self.nodes()?.of(vector);
        Some(self.each_node(E::zeroed(), |node| load(entry(node))))
    }

    /// This thread's line of points in each direction of a gradient, or `DIM` times that of a value.
    fn field_lines<'a, T: Real, F: Field<T, DIM>, E>(
        self,
        vector: &'a [E],
    ) -> Option<[impl Fn(u32) -> &'a E + Copy; DIM]> {
        let (points, apart) =
            (self.points(1)?, if F::HAS_GRADIENT { vector.len() / DIM } else { 0 });
        Some(array::from_fn(|axis| points.of(&vector[axis * apart..])))
    }

    /// This thread's `N` numbers in each layer.
    fn numbers<'a, E, const N: usize>(
        self,
        data: &'a [E],
    ) -> Option<impl Fn(u32) -> [&'a E; N] + Copy> {
        let points = self.points(N)?;
        let line = (N > 0).then(|| points.of(data));
        Some(move |layer| array::from_fn(|n| line.unwrap()(n as u32 * self.q() + layer)))
    }

    /// The columns of each component of `u`.
    fn gather<T: Real, F: Field<T, DIM>, const C: usize>(
        self,
        indices: Option<[u32; MOST]>,
        u: &[T],
    ) -> [Columns<T, DIM, MOST>; C] {
        array::from_fn(|c| {
            // A thread with no line loads the first entry, so that all the checks become one.
            let values = indices.unwrap_or([0; MOST]).map(|i| component::<_, C>(u, c)[i as usize]);
            self.columns::<T, F>(Some(self.each_node(T::zero(), |node| values[node as usize])))
        })
    }
}

/// Visits each layer, and loads it `DEPTH` turns earlier. The first are `loaded` already.
fn read_ahead<V: Copy, const DEPTH: usize>(
    layers: u32,
    mut loaded: [V; DEPTH],
    load: impl Fn(u32) -> V,
    mut visit: impl FnMut(u32, V),
) {
    let mut layer = 0;
    loop {
        unroll::<1>();
        for loaded in &mut loaded {
            visit(layer, *loaded);
            if layer + (DEPTH as u32) < layers {
                *loaded = load(layer + DEPTH as u32);
            }
            layer += 1;
            if layer >= layers {
                return;
            }
        }
    }
}
