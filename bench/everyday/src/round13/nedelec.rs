//! The matrices of Maxwell's equations on Nédélec's tetrahedra in `f64`. Each entry has a plane.

use glam::{DMat3, DVec3};

use crate::prelude::*;

const EDGES: [(usize, usize); 6] = [(0, 1), (0, 2), (0, 3), (1, 2), (1, 3), (2, 3)];
/// Those of the upper triangle.
const ENTRIES: usize = 21;

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Medium {
    reluctivity: f64,
    permittivity: f64,
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Element {
    nodes: [u32; 4],
    medium: u32,
}

fn element_matrix(
    points: &[[f64; 3]],
    media: &[Medium],
    frequency: f64,
    element: &Element,
) -> [f64; ENTRIES] {
    let [origin, a, b, c] = element.nodes.map(|node| DVec3::from(points[node as usize]));
    let jacobian = DMat3::from_cols(a - origin, b - origin, c - origin);
    let DMat3 { x_axis, y_axis, z_axis } = jacobian.inverse().transpose();
    let slopes = [-(x_axis + y_axis + z_axis), x_axis, y_axis, z_axis];
    let volume = jacobian.determinant().abs() / 6.0;
    let medium = &media[element.medium as usize];
    let stiffness = volume * medium.reluctivity;
    let inertia = 0.05 * volume * medium.permittivity * frequency * frequency;

    // Neighbours agree on an edge's direction, as it runs from the lower node to the higher.
    let signs = EDGES.map(|(a, b)| if element.nodes[a] < element.nodes[b] { 1.0 } else { -1.0 });
    let curls = EDGES.map(|(a, b)| 2.0 * slopes[a].cross(slopes[b]));
    let overlap = |a: usize, b: usize| if a == b { 2.0 } else { 1.0 };
    let pairs = (0..EDGES.len()).flat_map(|i| (i..EDGES.len()).map(move |j| (i, j)));
    let mut matrix = [0.0; ENTRIES];
    for (entry, (i, j)) in matrix.iter_mut().zip(pairs) {
        let ((a, b), (c, d)) = (EDGES[i], EDGES[j]);
        let mass = overlap(a, c) * slopes[b].dot(slopes[d])
            - overlap(a, d) * slopes[b].dot(slopes[c])
            - overlap(b, c) * slopes[a].dot(slopes[d])
            + overlap(b, d) * slopes[a].dot(slopes[c]);
        *entry = signs[i] * signs[j] * (stiffness * curls[i].dot(curls[j]) - inertia * mass);
    }
    matrix
}

#[kernel(block = 128)]
fn nedelec(
    points: &[[f64; 3]],
    media: &[Medium],
    frequency: f64,
    elements: &[Element],
    matrices: DisjointColumns<f64>,
) {
    for (i, mut column) in matrices.columns() {
        let matrix = element_matrix(points, media, frequency, &elements[i]);
        for (place, entry) in column.iter_mut().zip(matrix) {
            *place = entry;
        }
    }
}

pub fn run(trial: &Trial) -> Outcome {
    let side = (trial.size(700_000) as f64).cbrt() as usize;
    let (n, width, frequency) = (6 * side.pow(3), side + 1, 1.7);
    let place = |i: usize, side: usize| [i % side, i / side % side, i / side / side];
    let points =
        trial.draw(width.pow(3), |rng, i| place(i, width).map(|it| it as f64 + 0.2 * rng.f64()));
    let points = trial.upload(points)?;
    let media = trial.random(4, |rng| Medium {
        reluctivity: 0.5 + rng.f64(),
        permittivity: 1.0 + 8.0 * rng.f64(),
    })?;
    let elements = trial.upload(trial.draw(n, |rng, i| {
        let ([x, y, z], strides) = (place(i / 6, side), [1, width, width * width]);
        let (first, second) = (strides[i % 3], strides[(i % 3 + 1 + i % 2) % 3]);
        let mut nodes = [0, first, first + second, strides.iter().sum()]
            .map(|it| ((z * width + y) * width + x + it) as u32);
        rng.shuffle(&mut nodes);
        Element { nodes, medium: rng.u32(..media.len() as u32) }
    }))?;
    trial.compare(Job {
        shape: Shape::cover(n, 128),
        output: (n * ENTRIES, f64::NAN),
        ours: &|device, grid, to| {
            let (points, media, elements) = (&points.buffer, &media.buffer, &elements.buffer);
            nedelec::launch(device, grid, points, media, frequency, elements, to.rows_mut(n)?)
        },
        twin: &[&points, &media, &frequency, &elements, &n],
        expected: &|i| element_matrix(&points, &media, frequency, &elements[i % n])[i / n],
        agreement: within(1e-11),
    })
}
