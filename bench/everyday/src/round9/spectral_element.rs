//! Applies the Laplacian of high-order hexahedra in `f64`, with a block for each element.

use std::array::from_fn;

use crate::prelude::*;

const SIDE: usize = 6;
const NODES: usize = SIDE * SIDE * SIDE;
const STRIDES: [usize; 3] = [1, SIDE, SIDE * SIDE];

/// The nodes along an axis through `node`, and its place among them.
fn line(node: usize, axis: usize) -> (impl Iterator<Item = usize>, usize) {
    let stride = STRIDES[axis];
    let place = node / stride % SIDE;
    ((0..SIDE).map(move |k| node - place * stride + k * stride), place)
}

/// The gradient at a node, times the symmetric matrix of its geometry.
fn flux(
    derivative: impl Fn(usize, usize) -> f64,
    values: impl Fn(usize) -> f64,
    [xx, xy, xz, yy, yz, zz]: [f64; 6],
    node: usize,
) -> [f64; 3] {
    let [x, y, z] = from_fn(|axis| {
        let (others, place) = line(node, axis);
        others.enumerate().map(|(k, other)| derivative(place, k) * values(other)).sum::<f64>()
    });
    [xx * x + xy * y + xz * z, xy * x + yy * y + yz * z, xz * x + yz * y + zz * z]
}

fn divergence(
    derivative: impl Fn(usize, usize) -> f64,
    fluxes: impl Fn(usize, usize) -> f64,
    node: usize,
) -> f64 {
    let mut sum = 0.0;
    for axis in 0..3 {
        let (others, place) = line(node, axis);
        for (k, other) in others.enumerate() {
            sum += derivative(k, place) * fluxes(axis, other);
        }
    }
    sum
}

#[kernel(block = NODES)]
fn spectral_element(
    derivative: &[f64],
    unknowns: &[u32],
    geometry: &[[[f64; NODES]; 6]],
    field: &[f64],
    products: &[Slot<f64>],
) {
    let matrix = shared!([Slot<f64>; SIDE * SIDE]);
    let (values, fluxes) = (shared!([Slot<f64>; NODES]), shared!([[Slot<f64>; NODES]; 3]));
    let (element, node) = (block::index().x, thread::rank());
    if let Some(entry) = matrix.get(node) {
        entry.set(derivative[node]);
    }
    values[node].set(field[unknowns[element * NODES + node] as usize]);
    let factors = from_fn(|k| geometry[element][k][node]);
    block::sync();
    let entry = |row: usize, column: usize| matrix[row * SIDE + column].get();
    for (plane, part) in fluxes.iter().zip(flux(entry, |it| values[it].get(), factors, node)) {
        plane[node].set(part);
    }
    block::sync();
    products[element * NODES + node].set(divergence(
        entry,
        |axis, it| fluxes[axis][it].get(),
        node,
    ));
}

pub fn run(trial: &Trial) -> Outcome {
    let across = (trial.size(36 * 36 * 36) as f64).cbrt().round() as usize;
    let (n, width) = (across.pow(3), across * (SIDE - 1) + 1);
    let derivative = trial.random(SIDE * SIDE, |rng| rng.f64() - 0.5)?;
    let unknowns = trial.upload(trial.draw(n * NODES, |_, i| {
        let corner = [1, across, across * across].map(|it| i / NODES / it % across * (SIDE - 1));
        let [x, y, z] = from_fn(|axis| corner[axis] + i / STRIDES[axis] % SIDE);
        ((z * width + y) * width + x) as u32
    }))?;
    let geometry = trial.random(n, |rng| from_fn(|_| from_fn(|_| rng.f64())))?;
    let field = trial.random(width.pow(3), |rng| rng.f64())?;
    trial.compare(Job {
        shape: Shape::new(n, NODES),
        output: (n * NODES, f64::NAN),
        ours: &|device, grid, to| {
            let (derivative, unknowns) = (&derivative.buffer, &unknowns.buffer);
            let (geometry, field) = (&geometry.buffer, &field.buffer);
            spectral_element::launch(device, grid, derivative, unknowns, geometry, field, to)
        },
        twin: &[&derivative, &unknowns, &geometry, &field],
        expected: &|i| {
            let element = i / NODES;
            let entry = |row: usize, column: usize| derivative[row * SIDE + column];
            let values = |node: usize| field[unknowns[element * NODES + node] as usize];
            let factors = |node: usize| from_fn(|k| geometry[element][k][node]);
            divergence(entry, |axis, it| flux(entry, values, factors(it), it)[axis], i % NODES)
        },
        agreement: within(1e-12),
    })
}
