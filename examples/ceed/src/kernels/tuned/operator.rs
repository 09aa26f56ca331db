//! The kernels that take a pointwise function.

use std::array;

use kernite::hint::load_streaming;
use kernite::prelude::*;

use super::super::component;
use super::super::entrywise::weight_of;
use super::super::field::Field;
use super::super::real::Real;
use super::layout::{Layout, Span};
use super::tensor::sum;
use super::turn::all;

/// How many of its numbers a thread loads at its start, so that they arrive while it computes.
const EARLY_NUMBERS: usize = 12;

/// Gathers `u`, takes it to the points, applies `function` there, and adds the integrals to `v`.
#[kernel(
    block = Layout::<DIM, P, Q>::THREADS,
    min_blocks = Layout::<DIM, P, Q>::operator_blocks(In::HAS_GRADIENT, C)
)]
pub fn apply<
    T: Real,
    In: Field<T, DIM>,
    Out: Field<T, DIM>,
    const C: usize,
    const N: usize,
    const DIM: usize,
    const P: usize,
    const Q: usize,
>(
    layout: Layout<DIM, P, Q>,
    function: impl Fn([In; C], [T; N]) -> [Out; C],
    indices: &[u32],
    data: &[T],
    u: &[T],
    v: &[Slot<T>],
) {
    let indices = layout.nodes().map(|nodes| nodes.load(indices));
    // The data is read once, and must not push the vectors out of the cache.
    let load = |lines: [[&T; Q]; N], q: usize| lines.map(|line| load_streaming(line[q]));
    let lines = |points: Span<Q>| array::from_fn(|n| points.of(points.group * N + n).entries(data));
    let is_early = |q| In::HAS_GRADIENT && (q + 1) * N <= EARLY_NUMBERS;
    let early = layout.points().map(lines).map(|lines| {
        array::from_fn::<_, Q, _>(|q| if is_early(q) { load(lines, q) } else { [T::zero(); N] })
    });
    let inputs = layout.gather::<T, In, C>(indices, u);

    let outputs = layout.points().zip(early).zip(inputs).map(|((points, early), inputs)| {
        let lines = lines(points);
        let data_at = |q| if is_early(q) { early[q] } else { load(lines, q) };
        array::from_fn::<_, Q, _>(|q| function(inputs.map(|line| line[q]), data_at(q)))
    });

    for c in 0..C {
        if c > 0 {
            layout.end_turns();
        }
        let sums = layout.integrate(outputs.map(|points| points.map(|outputs| outputs[c])));
        if let Some((indices, sums)) = indices.zip(sums) {
            let v = component::<_, C>(v, c);
            let cells = indices.map(|index| &v[index as usize]);
            sums.into_iter().zip(cells).for_each(|(sum, cell)| sum.add_atomically(cell));
        }
    }
}

/// Gathers `u`, takes it to the points, and stores what `function` makes of it and of the weight.
#[kernel(block = Layout::<DIM, P, Q>::THREADS)]
pub fn tabulate<
    T: Real,
    In: Field<T, DIM>,
    const C: usize,
    const N: usize,
    const DIM: usize,
    const P: usize,
    const Q: usize,
>(
    layout: Layout<DIM, P, Q>,
    function: impl Fn([In; C], T) -> [T; N],
    indices: &[u32],
    weights: &[T],
    u: &[T],
    data: &[Slot<T>],
) {
    let inputs = layout.gather::<T, In, C>(layout.nodes().map(|nodes| nodes.load(indices)), u);
    let Some((points, inputs)) = layout.points().zip(inputs) else { return };
    let weight = |q| weight_of::<T, DIM>(&weights[..Q], points.nth(q));
    let values = array::from_fn(|q| function(inputs.map(|line| line[q]), weight(q)));
    for n in 0..N {
        points.of(points.group * N + n).store(data, values.map(|values| values[n]));
    }
}

impl<const DIM: usize, const P: usize, const Q: usize> Layout<DIM, P, Q> {
    /// Left to choose, NVIDIA's assembler saves registers by having few loads in flight. Four blocks
    /// leave one small gradient the room for more, and other operators get no bound.
    pub const fn operator_blocks(has_gradient: bool, components: usize) -> usize {
        if has_gradient && components == 1 && Self::SIDE <= 10 { 4 } else { 0 }
    }

    /// Each component of `u` along this thread's line of points.
    fn gather<T: Real, F: Field<T, DIM>, const C: usize>(
        self,
        indices: Option<[u32; P]>,
        u: &[T],
    ) -> Option<[[F; Q]; C]> {
        all(array::from_fn(|c| {
            if c > 0 {
                self.end_turns();
            }
            let u = component::<_, C>(u, c);
            self.evaluate(indices.map(|indices| indices.map(|index| u[index as usize])))
        }))
    }

    fn evaluate<T: Real, F: Field<T, DIM>>(self, nodes: Option<[T; P]>) -> Option<[F; Q]> {
        let unused = [T::zero(); Q];
        let values = if F::HAS_VALUE { self.interp(nodes) } else { Some(unused) };
        if F::HAS_VALUE && F::HAS_GRADIENT {
            self.end_turns();
        }
        let gradient = if F::HAS_GRADIENT { self.grad(nodes) } else { Some([unused; DIM]) };
        let (values, gradient) = values.zip(gradient)?;
        Some(array::from_fn(|q| F::from_parts(values[q], gradient.map(|line| line[q]))))
    }

    fn integrate<T: Real, F: Field<T, DIM>>(self, points: Option<[F; Q]>) -> Option<[T; P]> {
        let parts = points.map(|points| points.map(F::into_parts));
        let values = parts.map(|parts| parts.map(|(value, _)| value));
        let gradient = parts.map(|parts| array::from_fn(|axis| parts.map(|(_, du)| du[axis])));
        if !F::HAS_GRADIENT {
            self.interp_transpose(values)
        } else if !F::HAS_VALUE {
            self.grad_transpose(gradient)
        } else {
            let first = self.interp_transpose(values);
            self.end_turns();
            first.zip(self.grad_transpose(gradient)).map(|(first, rest)| sum(first, rest))
        }
    }
}
